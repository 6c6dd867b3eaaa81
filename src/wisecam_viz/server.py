"""The live page's server. Video, state and controls all go over one WebSocket, which only the page itself may open."""

import asyncio
import contextlib
import hmac
import ipaddress
import socket
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from aiohttp import WSMsgType, web
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from wisecam_bags.clips import PATTERN
from wisecam_core import WiseCamError
from wisecam_core.controls import Control, Result, Select
from wisecam_core.files import user_path
from wisecam_viz.settings import ViewerSettings

_FILES = Path(__file__).parent / "page"
_CONTROL = TypeAdapter[Control](Annotated[Control, Field(discriminator="kind")], config=ConfigDict(allow_inf_nan=False))
_LATEST_STAMP = 2**31  # that a message can hold
OnControl = Callable[[Control, Callable[[Result], None]], None]  # it may answer from any thread
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class PageServer:
    def __init__(self, settings: ViewerSettings, on_control: OnControl, on_watch: Callable[[], None]) -> None:
        """Both callbacks come from the server's own thread; `on_watch` when someone opens the page."""
        self._token, self._clips = settings.token, user_path(settings.clips) if settings.clips else None
        self._on_control, self._on_watch = on_control, on_watch
        self._watchers: dict[web.WebSocketResponse, asyncio.Queue[tuple[dict[str, Any], bytes]]] = {}
        family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
        try:
            self._socket = socket.create_server((settings.address, settings.port), family=family)
        except OSError as error:
            raise WiseCamError(
                f"cannot serve the page at {settings.address}:{settings.port}: {error.strerror}. Set viewer.port."
            ) from None
        host = f"[{settings.address}]" if ":" in settings.address else settings.address
        self.url = f"http://{host}:{self._socket.getsockname()[1]}/"
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="page", daemon=True)
        self._thread.start()

    @property
    def watched(self) -> bool:
        return bool(self._watchers)

    def show(self, state: dict[str, Any], jpeg: bytes = b"") -> None:
        """From any thread. A slow watcher skips frames; it never holds others up."""

        def offer() -> None:
            for waiting in self._watchers.values():
                if waiting.full():
                    waiting.get_nowait()
                waiting.put_nowait((state, jpeg))

        self._loop.call_soon_threadsafe(offer)

    def close(self) -> None:
        """The port is free again after this."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(timeout=5.0)

    def _run(self) -> None:
        with self._socket, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._index)
        app.router.add_get("/live", self._live)
        app.router.add_get("/clips", self._list_clips)
        app.router.add_get("/clips/{name}", self._clip)
        app.router.add_static("/page", _FILES)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._closing.wait()
        await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        own = {f"{scheme}://{request.host}" for scheme in ("http", "https")}
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", min(own)) not in own or (foreign and request.path != "/"):
            raise web.HTTPForbidden(text="Only WiseCam's own page may ask for this.")
        # Another site can point its own name at 127.0.0.1, but it cannot know the token.
        if not self._token and not _is_loopback(request.url.host or ""):
            raise web.HTTPForbidden(text="Open this page as localhost.")
        # Not a cookie, which the browser would also hand to every other service on this host.
        given = request.query.get("token", "").encode(errors="replace")
        if (
            self._token
            and not request.path.startswith("/page/")
            and not hmac.compare_digest(given, self._token.encode())
        ):
            raise web.HTTPUnauthorized(text="Add ?token=... to the address.")
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    async def _index(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_FILES / "index.html")

    def _clip_files(self) -> dict[str, Path]:
        return {file.name: file for file in sorted(self._clips.glob(PATTERN), reverse=True)} if self._clips else {}

    async def _list_clips(self, request: web.Request) -> web.StreamResponse:
        return web.json_response(list(self._clip_files())[:100])

    async def _clip(self, request: web.Request) -> web.StreamResponse:
        if (file := self._clip_files().get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.FileResponse(file)

    async def _live(self, request: web.Request) -> web.StreamResponse:
        link = web.WebSocketResponse(heartbeat=10, max_msg_size=1024, compress=False)
        await link.prepare(request)
        self._watchers[link] = asyncio.Queue(maxsize=1)
        self._on_watch()
        feeding = asyncio.create_task(self._feed(link))
        try:
            async for message in link:
                if message.type is WSMsgType.TEXT and (control := parse_control(message.data)):
                    self._on_control(control, partial(self._answer, link, control.kind))
        finally:
            del self._watchers[link]
            feeding.cancel()
        return link

    def _answer(self, link: web.WebSocketResponse, kind: str, result: Result) -> None:
        asyncio.run_coroutine_threadsafe(link.send_json({"answers": kind, **result._asdict()}), self._loop)

    async def _feed(self, link: web.WebSocketResponse) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                state, jpeg = await self._watchers[link].get()
                await link.send_json(state)
                if jpeg:
                    await link.send_bytes(jpeg)


def parse_control(text: str) -> Control | None:
    with contextlib.suppress(ValidationError):
        control = _CONTROL.validate_json(text)
        return None if isinstance(control, Select) and abs(control.stamp) >= _LATEST_STAMP else control
    return None


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
