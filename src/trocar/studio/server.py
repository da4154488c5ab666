"""Serving the studio on the loopback address."""

import socket

import uvicorn

from trocar.core.errors import ProjectError
from trocar.project.store import Store
from trocar.project.videos import list_videos
from trocar.studio.app import create_app
from trocar.studio.guard import project_token
from trocar.studio.state import State
from trocar.training.options import TrainOptions

HOST = "127.0.0.1"
USUAL_PORTS = range(8750, 8770)
"""Tried in order, so that a restarted studio is where its open tabs and tunnels expect it."""


class Server:
    """It listens from the start, so `url` can be opened before `run` is called."""

    def __init__(self, store: Store, port: int | None, settings: TrainOptions, proposals: bool) -> None:
        with store.reading() as db:
            if not list_videos(db):
                raise ProjectError(f"The project in {store.folder} has no videos. Run `trocar add VIDEO...`.")
        token = project_token(store.folder)
        self._app = create_app(State(store, settings, proposals), token)
        self._socket = listen(USUAL_PORTS if port is None else range(port, port + 1))
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}/?token={token}"

    def run(self) -> None:
        """Until Ctrl+C. Requests are not logged, since their addresses hold the token and videos' names."""
        config = uvicorn.Config(self._app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([self._socket])


def listen(ports: range) -> socket.socket:
    for port in ports:
        try:
            listener = socket.create_server((HOST, port))
        except OSError as error:
            cause = error.strerror
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
            return listener
    raise ProjectError(f"The studio cannot listen on port {ports[-1]}: {cause}. Choose another with --port.")
