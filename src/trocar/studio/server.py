"""Serving the studio on the loopback address."""

import socket

import uvicorn
from filelock import FileLock, Timeout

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
_LOCK_FILE = ".studio.lock"
_ADDRESS_FILE = ".studio-address"


class Server:
    """It listens from the start, so `url` can be opened before `run` is called.

    A project has one studio. If that is running already, this has its `url`, `port` and `machine`, and does not run.
    """

    def __init__(self, store: Store, port: int | None, settings: TrainOptions, proposals: bool) -> None:
        with store.reading() as db:
            if not list_videos(db):
                raise ProjectError(f"The project in {store.folder} has no videos. Run `trocar add VIDEO...`.")
        token = project_token(store.folder)
        self._lock, address = FileLock(store.folder / _LOCK_FILE, thread_local=False), store.folder / _ADDRESS_FILE
        with FileLock(f"{address}.lock"):  # so that whoever finds the studio running also finds its address
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                self.is_second = True
            else:
                self.is_second = False
                self._socket = listen(USUAL_PORTS if port is None else range(port, port + 1))
                self._app = create_app(State(store, settings, proposals), token)
                address.write_text(f"{socket.gethostname()} {self._socket.getsockname()[1]}", encoding="utf-8")
            self.machine, number = address.read_text(encoding="utf-8").rsplit(" ", 1)
        self.port = int(number)
        self.url = f"http://{HOST}:{self.port}/?token={token}"
        self.is_on_this_machine = self.machine == socket.gethostname()

    def run(self) -> None:
        """Until Ctrl+C. Requests are not logged, since their addresses hold the token and videos' names."""
        if self.is_second:
            return
        config = uvicorn.Config(self._app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        try:
            uvicorn.Server(config).run([self._socket])
        finally:
            self._lock.release()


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
