"""A small project with a known truth, a real server process, and a person at a real browser."""

import os
import re
import socket
import socketserver
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import numpy as np
from clips import write_clip
from PIL import Image
from playwright.sync_api import Page, expect

from trocar import Project
from trocar.project.labels import VideoLabels, merge_classes
from trocar.project.store import Store
from trocar.project.videos import list_videos

SIZE = (192, 112)
FRAMES = 100
CLASSES = ["square", "<img src=x onerror=alert(1)>"]
PATIENCE = int(os.environ.get("TROCAR_TEST_PATIENCE", "180"))
"""Seconds. Only a failing test waits this long."""

_STAGE_MARGIN = 10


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
    return project


def labels_of(project: Project, name: str) -> VideoLabels:
    with Store(project.folder).reading() as db:
        return VideoLabels.read(db, next(video.id for video in list_videos(db) if video.name == name))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextmanager
def forwarded(url: str):
    """The address of a studio at the other end of a tunnel, as `ssh -L` gives it: another name, and another port."""
    studio = urlsplit(url)

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def connect(near, *_):
        with socket.create_connection((studio.hostname, studio.port)) as far:
            Thread(target=relay, args=(near, far), daemon=True).start()
            relay(far, near)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), connect) as tunnel:
        tunnel.daemon_threads = True
        Thread(target=tunnel.serve_forever, args=(0.05,), daemon=True).start()
        yield studio._replace(netloc=f"localhost:{tunnel.server_address[1]}").geturl()
        tunnel.shutdown()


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


class Person:
    def __init__(self, page: Page):
        self.page, self.press = page, page.keyboard.press

    def see(self, text: str):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def saved(self):
        expect(self.page.locator("#saving")).to_have_text("Saved")

    def frame(self) -> tuple[str, int]:
        """The one that is open for editing."""
        self.page.locator(".state").wait_for()
        title = self.page.locator(".title").text_content()
        return re.match("|".join(VIDEOS), title)[0], int(re.search(r"frame (\d+)", title)[1])

    def boxes(self):
        return self.page.locator(".box-row")

    def drag(self, x1, y1, x2, y2):
        """In the picture's pixels."""
        room = self.page.locator(".stage canvas").last.bounding_box()
        sides = np.array([room["width"], room["height"]])
        scale = ((sides - 2 * _STAGE_MARGIN) / SIZE).min()
        origin = (room["x"], room["y"]) + (sides - scale * np.array(SIZE)) / 2
        self.page.mouse.move(*(origin + scale * np.array([x1, y1])))
        self.page.mouse.down()
        self.page.mouse.move(*(origin + scale * np.array([x2, y2])), steps=2)
        self.page.mouse.up()

    def box_truly(self) -> tuple[str, int]:
        key = self.frame()
        self.drag(*truth(*key))
        self.press("Enter")
        return key
