"""An MQTT broker on loopback. Needs mosquitto."""

import getpass
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def broker(folder: Path, where: Sequence[str] = ()) -> Iterator[list[str]]:
    """Gives the settings that lead to it. `where` goes before its command, as for another namespace."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    config = folder / "mosquitto.conf"
    config.write_text(f"user {getpass.getuser()}\nlistener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([*where, "mosquitto", "-c", config], stderr=subprocess.DEVNULL) as process:
        try:
            yield ["mqtt.host=127.0.0.1", f"mqtt.port={port}"]
        finally:
            process.kill()
