"""`detect --show`: the newest frame and its boxes in a browser, on the loopback address."""

import json
import mimetypes
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, Thread

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from trocar.media.writing import encode_jpeg
from trocar.studio.guard import Guard
from trocar.studio.server import HOST, listen
from trocar.workflows.inference.frames import DetectedFrame

_STATIC = Path(__file__).parent / "static"
_WAIT_SECONDS = 0.5


class _Screen:
    """The page asks for a frame when it has drawn the last, so a slow browser skips frames and holds nothing up."""

    def __init__(self) -> None:
        self._frame: DetectedFrame | None = None
        self._changed = Condition()

    def show(self, frame: DetectedFrame) -> None:
        with self._changed:
            self._frame = frame
            self._changed.notify_all()

    def next_frame(self, request: Request) -> Response:
        """The picture and what is on it come in one answer, so they cannot drift apart."""

        def unseen() -> DetectedFrame | None:
            return self._frame if self._frame and str(self._frame.frame) != request.query_params.get("after") else None

        with self._changed:
            frame = self._changed.wait_for(unseen, _WAIT_SECONDS)
        if frame is None:
            return Response(status_code=204)
        facts = {"X-Frame": json.dumps(frame.to_json())}
        return Response(encode_jpeg(frame.overlay(), quality=80), headers=facts, media_type="image/jpeg")


@contextmanager
def viewer(port: int) -> Iterator[tuple[str, Callable[[DetectedFrame], None]]]:
    """Serve the page for as long as the block runs. Yields its address, and the function that shows a frame on it."""
    mimetypes.add_type("text/javascript", ".js")
    screen, token = _Screen(), secrets.token_urlsafe(32)
    routes = [
        Route("/", lambda _: FileResponse(_STATIC / "viewer.html")),
        Route("/frame", screen.next_frame),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
    app = Guard(Starlette(routes=routes), token)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2))
    with listen(range(port, port + 1)) as listener:
        url = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url, screen.show
        finally:
            server.should_exit = True
            thread.join()
