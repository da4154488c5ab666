"""The command that serves the studio."""

import getpass
import logging
import os
import webbrowser
from contextlib import suppress
from threading import Thread
from typing import Annotated

from typer import Context, Option

from trocar.cli.app import Device, app

logger = logging.getLogger(__name__)


@app.command()
def annotate(
    context: Context,
    port: Annotated[int | None, Option(min=0, max=65535, help="By default, the first free one from 8750.")] = None,
    browser: Annotated[bool, Option(help="Open the page, unless this is an ssh session.")] = True,
    proposals: Annotated[bool, Option(help="Learn in the background, and propose boxes.")] = True,
    size: Annotated[int | None, Option(help="As for `train`, in proposals and full training.")] = None,
    steps: Annotated[int | None, Option(help="As for `train`, in proposals and full training.")] = None,
    _: Device = None,
) -> None:
    """Label, correct and retrain in the browser."""
    from trocar.project.store import Store
    from trocar.studio.server import HOST, Server
    from trocar.training.options import TrainOptions

    server = Server(Store(context.obj), port, TrainOptions(size=size, steps=steps), proposals)
    print(server.url, flush=True)
    tunnel = f"ssh -N -L {server.port}:{HOST}:{server.port} {getpass.getuser()}@{server.machine}"
    state = f"The studio is already running on {server.machine}." if server.is_second else "Ctrl+C stops the studio."
    logger.info("From another computer, run `%s` and open the same address there.\n%s", tunnel, state)
    if browser and "SSH_CONNECTION" not in os.environ and server.is_on_this_machine:
        Thread(target=webbrowser.open, args=(server.url,), daemon=not server.is_second).start()
    with suppress(KeyboardInterrupt):
        server.run()
