"""A small project with a known truth, and real servers."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from threading import Thread

import numpy as np
import uvicorn
from clips import write_clip
from PIL import Image

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.project.guides import Guide, write_guide
from trocar.project.labels import VideoLabels, labels_by_id, merge_classes
from trocar.project.splits import stretches
from trocar.project.store import Store
from trocar.project.videos import list_videos
from trocar.studio.app import create_app
from trocar.studio.state import State
from trocar.training.options import TrainOptions
from trocar.workflows.annotation.messages import Prediction, Refitted

SIZE = (192, 112)
FRAMES = 100
CLASSES = ["square", "<img src=x onerror=alert(1)>"]
PATIENCE = int(os.environ.get("TROCAR_TEST_PATIENCE", "180"))
"""Seconds. Only a failing test waits this long."""


def square_at(number: int) -> list[int]:
    x, y = 10 + number * 7 % 130, 10 + number * 3 % 50
    return [x, y, x + 40, y + 40]


def _draw(number, size):
    """Each video has a background of its own, or they would be taken for one operation."""
    patches = np.random.default_rng(number // 1000).integers(40, 170, (7, 12, 3), np.uint8)
    picture = patches.repeat(16, axis=0).repeat(16, axis=1)
    x1, y1, x2, y2 = square_at(number)
    picture[y1:y2, x1:x2] = 235
    return picture


VIDEOS = {"one": 0, "two": 1000, "held": 2000}
"""By name, the number of its first picture."""


def truth(video: str, frame: int) -> list[int]:
    return square_at(VIDEOS[video] + frame)


def film(folder: Path) -> list[Path]:
    return [
        write_clip(folder / f"{name}.mp4", range(n, n + FRAMES), size=SIZE, draw=_draw) for name, n in VIDEOS.items()
    ]


def photograph(folder: Path, name: str, frames) -> Path:
    """Some frames of one of the videos, as an image sequence."""
    folder.mkdir(exist_ok=True)
    for frame in frames:
        Image.fromarray(_draw(VIDEOS[name] + frame, SIZE)).save(folder / f"{name}_{frame:06d}.png")
    return folder


def make_project(folder: Path, clips: list[Path], classes=CLASSES) -> Project:
    project = Project(folder)
    project.add(*clips[:2])
    project.add(clips[2], test=True)
    with Store(folder).writing() as db:
        merge_classes(db, classes)
        for class_id in labels_by_id(db):  # as the first run leaves it
            write_guide(db, class_id, Guide())
    return project


def labels_of(project: Project, name: str) -> VideoLabels:
    with Store(project.folder).reading() as db:
        return VideoLabels.read(db, next(video.id for video in list_videos(db) if video.name == name))


def stored(project: Project, key: tuple[str, int]) -> Boxes | None:
    return labels_of(project, key[0]).boxes.get(key[1])


def runs(chosen) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(np.pad(np.asarray(chosen, int), 1))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def tagged(project: Project, label: int, value=1, name="one") -> list[tuple[int, int]]:
    """The spans in which a class has a tag."""
    return runs(labels_of(project, name).tags(np.arange(FRAMES))[:, label] == value)


def excluded(project: Project, name="one") -> list[tuple[int, int]]:
    with Store(project.folder).reading() as db:
        video = next(video for video in list_videos(db) if video.name == name)
        return [(span.start, span.stop) for span in stretches(db, video, "excluded")]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Studio:
    """A studio in this process, which starts far sooner than one of its own."""

    def __init__(self, folder: Path):
        self.folder, self.port, self._server = folder, 0, None

    def start(self, token="token", **options):
        self.state = State(Store(self.folder), TrainOptions(**options), proposals=False)
        app = create_app(self.state, token)
        config = uvicorn.Config(app, port=self.port, log_level="critical", ws="none", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run)
        self._thread.start()
        wait_until(lambda: self._server.started)
        self.port = self._server.servers[0].sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/?token={token}"
        return self

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def predict(self, video: str, found: dict[int, Boxes], watched=False):
        """Stand in for the learner: by frame, what a model has found and proposes."""
        self.state.assistant.hear(Refitted(2, ()))
        for frame, boxes in found.items():
            self.state.assistant.hear(Prediction(FrameId(video, frame), boxes, boxes, 0.5, watched))


class Served:
    """`trocar annotate` as a user runs it."""

    def __init__(self, folder: Path, *options: str, port: int = 0):
        command = [sys.executable, "-c", "from trocar.cli import main; main()", "-p", str(folder), "annotate"]
        self.process = subprocess.Popen([*command, "--no-browser", f"--port={port}", *options], stdout=subprocess.PIPE)
        self.url = self.process.stdout.readline().decode().strip()
        self.port = int(re.search(r":(\d+)/", self.url)[1])

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
