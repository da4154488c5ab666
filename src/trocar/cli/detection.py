"""The command that runs a model."""

import json
import logging
import os
import signal
import sys
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

from trocar.cli.app import Device, Fps, ModelOption, Ray, app, exit_on, model_choice, on_signal, open_project
from trocar.core.choices import DEFAULT_FPS, DEFAULT_THRESHOLD
from trocar.core.errors import TrocarError
from trocar.core.words import counted

if TYPE_CHECKING:
    from trocar.workflows.inference.frames import DetectedFrame
    from trocar.workflows.inference.outputs import Detected

logger = logging.getLogger(__name__)

type OnFrame = Callable[[DetectedFrame], None]


@app.command()
def detect(
    context: Context,
    inputs: Annotated[
        list[str], Argument(help="Videos, pictures or folders; or one camera (camera:0) or stream (rtsp://...).")
    ],
    out: Annotated[
        Path | None, Option(help="A .csv, COCO .json, MOT .txt, CVAT .xml or overlay .mp4. Optional when live.")
    ] = None,
    model: ModelOption = None,
    min_score: Annotated[float | None, Option(help=f"By default, {DEFAULT_THRESHOLD}.")] = None,
    track: Annotated[bool, Option("--track", help="Follow and steady the boxes, and write a usage timeline.")] = False,
    rescore: Annotated[bool, Option(help="Let the seconds around a recorded frame help decide its classes.")] = True,
    every_frame: Annotated[bool, Option("--every-frame", help="Run the model even where little changes.")] = False,
    show: Annotated[bool, Option("--show", help="Show live input in the browser, in place of JSON lines.")] = False,
    port: Annotated[int, Option(min=0, max=65535, show_default=False, help="For --show. By default, any.")] = 0,
    fps: Fps = DEFAULT_FPS,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Find instruments in videos, pictures or live input."""
    from trocar.media.live import is_live

    project, chosen = open_project(context), model_choice(model)
    if any(map(is_live, inputs)):
        if len(inputs) > 1:
            raise TrocarError("A camera or a stream must be the only input. Run `trocar detect` once for each.")
        with _stopped_by_signals() as stop, _in_browser(port) if show else _as_lines(stop) as on_frame:
            kept = project.detect_live(
                inputs[0], on_frame, out=out, model=chosen, min_score=min_score, track=track, stop=stop
            )
        if kept:
            _report(kept, logger.info)
        if not stop.is_set():  # the sender ended it
            raise Exit(2)
    elif show:
        raise TrocarError("--show is for a camera or a stream. To watch a recording, give --out overlay.mp4.")
    elif out is None:
        raise TrocarError("Say where the detections go, as in --out found.csv.")
    else:
        found = project.detect(
            *inputs,
            out=out,
            model=chosen,
            min_score=min_score,
            track=track,
            rescore=rescore,
            every_frame=every_frame,
            fps=fps,
        )
        _report(found, print)


def _report(result: Detected, say: Callable[[str], None]) -> None:
    say(f"Looked at {counted(result.frames, 'frame')}, and wrote {counted(result.boxes, 'box')} to {result.out}")
    if result.usage_files:
        say(f"Wrote the usage timeline to {' and '.join(map(str, result.usage_files))}")
    exit_on(result.failures)


@contextmanager
def _stopped_by_signals() -> Iterator[Event]:
    """Ctrl+C is how a live run ends, so it must finish its file. A second one gives up."""
    stop = Event()

    def ask_to_stop(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with on_signal(signal.SIGINT, ask_to_stop), on_signal(signal.SIGTERM, ask_to_stop):
        yield stop


@contextmanager
def _as_lines(stop: Event) -> Iterator[OnFrame]:
    def print_line(frame: DetectedFrame) -> None:
        try:
            print(json.dumps(frame.to_json()), flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
            stop.set()

    yield print_line


@contextmanager
def _in_browser(port: int) -> Iterator[OnFrame]:
    from trocar.studio.viewer import viewer

    with viewer(port) as (url, show):
        print(url, flush=True)
        logger.info("Ctrl+C stops.")
        if "SSH_CONNECTION" not in os.environ:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield show
