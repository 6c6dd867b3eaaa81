"""Where the default network's file is, and how it is fetched from its makers."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

from wisecam_core import WiseCamError
from wisecam_core.files import check_writable, user_path, write_whole

# YOLOX-nano, by Megvii, under the Apache License 2.0.
URL = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx"
SIZE, SHA256 = 3_659_407, "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"
NAME, FOLDER_VARIABLE = "yolox_nano.onnx", "WISECAM_MODELS"
_TIMEOUT = 15.0  # s of silence
_one_download = threading.Lock()  # for all the cameras of a process


def at_hand() -> Path | None:
    """A file in the user's own folder is taken as it is. One in the cache must be the makers'."""
    with suppress(OSError, WiseCamError):
        if (path := _place()).is_file() and (os.environ.get(FOLDER_VARIABLE) or _is_genuine(path.read_bytes())):
            return path
    return None


def fetch(on_progress: Callable[[float], None]) -> Path:
    """Unless it is at hand. `on_progress` is told the share that has come."""
    with _one_download:
        if path := at_hand():
            return path
        if os.environ.get(FOLDER_VARIABLE):
            raise WiseCamError(f"there is no {NAME} in {_place().parent}, the folder that {FOLDER_VARIABLE} names")
        try:
            (path := _place()).parent.mkdir(parents=True, exist_ok=True)
            check_writable(path)
            write_whole(path, _download(on_progress))
        except OSError as error:
            raise WiseCamError(f"cannot keep the person network in {_place().parent}: {error.strerror}") from None
        return path


def fetch_with_bar() -> Path:
    if path := at_hand():
        return path
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Fetching the person network", total=1.0)
        return fetch(lambda share: bar.update(task, completed=share))


def try_to_fetch() -> None:
    try:
        fetch_with_bar()
    except WiseCamError as error:
        logging.getLogger(__name__).warning("%s. Going on with motion alone.", error)


def _place() -> Path:
    folder = os.environ.get(FOLDER_VARIABLE)
    with suppress(RuntimeError):
        if (path := user_path(folder) if folder else platformdirs.user_cache_path("wisecam")).is_absolute() or folder:
            return path / NAME
    raise WiseCamError(f"there is no home folder to keep the person network in; set HOME or {FOLDER_VARIABLE}")


def _download(on_progress: Callable[[float], None]) -> bytes:
    import requests  # every node loads this module, and nearly none downloads

    content = b""
    try:
        with requests.get(URL, stream=True, timeout=_TIMEOUT) as reply:
            reply.raise_for_status()
            for chunk in reply.iter_content(1 << 16):
                if len(content := content + chunk) > SIZE:
                    break
                on_progress(len(content) / SIZE)
    except requests.RequestException as error:
        why = f"it answers {error.response.status_code}" if error.response is not None else "no connection"
        raise WiseCamError(f"cannot fetch the person network from {URL}: {why}") from None
    if not _is_genuine(content):
        raise WiseCamError(f"what came from {URL} is not the person network: its SHA-256 is another")
    return content


def _is_genuine(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256
