"""Every command runs in a project folder that is full of a user's own files, on videos with a planted patch.

The files must stay as they were, and no picture that comes out may show the patch. A new command, a new option that
takes a path and a new studio route that answers with anything but JSON all fail here until they have a row.
"""

import base64
import inspect
import io
import os
import pkgutil
import re
import struct
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import get_args, get_type_hints
from unittest.mock import patch

import clips
import cv2
import httpx
import numpy as np
import pytest
from fastapi import Response
from fastapi.testclient import TestClient
from PIL import Image
from streams import served
from typer.main import get_command

from trocar import Project
from trocar.cli import app, main
from trocar.core.choices import LabelFormat
from trocar.demo.scene import CLASSES, Scene
from trocar.formats.coco import CocoPicture, write_coco
from trocar.project.masks import add_mask
from trocar.project.splits import set_excluded
from trocar.project.store import Store
from trocar.studio import routes
from trocar.studio.app import create_app
from trocar.studio.server import Server
from trocar.studio.state import State
from trocar.studio.viewer import viewer
from trocar.training.options import TrainOptions
from trocar.workflows.inference.outputs import SUFFIXES

FRAMES, OUT_OF_BODY, MASK = 12, range(4, 7), (0, 0, 24, 24)
COLOUR = (130, 0, 130)
QUICK = "--size 64 --steps 2"
MODEL = 2  # the user has a folder models/001

# `>NAME` is a file that the command writes, `>NAME/` a folder that it fills, and `!` a line that must be refused.
LINES = [
    "add a.mp4 b.mp4 --fps 25",
    "status",
    "group --table groups.csv",
    "hold-out c",
    "import boxes.json --sheet >sheet.jpg",
    "imports",
    "classes points hook end",
    "classes rename-point end tip",
    "describe",
    "describe --report >described.html",
    "select --frames 3 --strategy uniform",
    "export queue >queue/",
    f"train {QUICK}",
    "evaluate --pictures",
    "evaluate --pictures --report >scored.html",
    *(f"detect c.mp4 --track --min-score 0 --out >found{suffix}" for suffix in SUFFIXES),
    "detect copy-of-a.mp4 --out >copy.mp4",
    "detect a --out >named.mp4",
    "analyze a",
    "annotate --no-browser --no-proposals --port 0",
    "analyze c.mp4 --tracks found.csv --out analysed",
    "evaluate --predictions found.json --pictures",
    f"compare {MODEL} found.json --report >compared.html",
    f"audit {QUICK}",
    f"audit {QUICK} --test --report >audited.html",
    f"learning-curve {QUICK} --report >curve.html",
    f"evaluate --folds 2 {QUICK} --pictures",
    *(
        f"export labels >{name}/ --format {name} --pseudo-labels"
        for name in get_args(LabelFormat)
        if name != "cvat-video"
    ),
    "export labels >tracks/ --format cvat-video",
    "export video a >shared.mp4",
    "export model >deployed/",
    "study trial.toml --pictures",
    "study data.toml . --pictures --out studied",
    "! study trial.toml . --out reports",
    "weights weights",
    "! demo .",
    "classes rename hook Hook",
    "classes merge Hook --into grasper",
    "relink .",
    "remove c",
    "detect c.mp4 --out >removed.mp4",
    "imports --undo 1",
    "snapshots",
    "restore 2",
]
OWN_FILES = [
    "unfinished/case9.mp4",
    "unfinished/2024/notes.txt",
    "cache/mine/embeddings.npy",
    "cache/unchanged.json",
    "reports/results.csv",
    "reports/analysis/figures/mine.svg",
    "reports/trial/stability.csv",
    "reports/trial/trials/notes.json",
    "reports/trial/unfinished-trials/notes.txt",
    "models/001/model.json",
    "snapshots/mine.sqlite",
    "snapshots/.mine.sqlite",
    "weights/mine.safetensors",
    ".hidden/notes.txt",
]
PICTURE_ROUTES = {
    "/still": lambda client: [
        decoded(client.get("/api/still", params={"video": video, "frame": frame}).content)
        for video in "ab"
        for frame in range(FRAMES)
    ],
    "/pictures": lambda client: [
        decoded(jpeg)
        for wanted in ({"video": "a"}, {"video": "b"}, {"video": "b", "model": MODEL})
        for jpeg in jpegs_of(client.post("/api/pictures", json=wanted | {"frames": [*range(FRAMES)], "side": 96}))
    ],
    "/report": lambda client: embedded_in(client.get(f"/api/report?model={MODEL}").raise_for_status().content),
    "/analysis": lambda client: embedded_in(client.get("/api/analysis?file=report.html").raise_for_status().content),
}


def jpegs_of(answer):
    jpegs, stream = [], io.BytesIO(answer.raise_for_status().content)
    while header := stream.read(12):
        jpegs.append(stream.read(struct.unpack(">dI", header)[1]))
    return jpegs


def planted(picture, frame):
    picture = picture.copy()
    picture[2:20, 2:20] = COLOUR
    if frame in OUT_OF_BODY:
        picture[30:60, 40:80] = COLOUR
    return picture


def shows_patch(picture):
    near = (np.abs(picture.astype(int) - COLOUR) < 25).all(axis=2)
    return bool(cv2.erode(near.astype(np.uint8), np.ones((6, 6), np.uint8), borderValue=0).any())


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def pictures_in(file):
    if file.suffix == ".mp4":
        return clips.played(file)
    if file.suffix in (".jpg", ".png"):
        return [decoded(file.read_bytes())]
    return embedded_in(file.read_bytes())


def embedded_in(page):
    embedded = re.findall(rb"data:image/(?:jpeg|png|webp);base64,\s*([\w+/=]+)", page)
    return [decoded(base64.b64decode(each)) for each in embedded]


def film(folder):
    """Three videos, with boxes on every other frame, those out of body included."""
    truth = []
    for seed, name in enumerate("abc"):
        frames = [Scene(seed, clips.SIZE).render(frame) for frame in range(FRAMES)]
        pictures = [planted(picture, frame) for frame, (picture, _) in enumerate(frames)]
        clips.write_clip(folder / f"{name}.mp4", FRAMES, 1, draw=lambda frame, _, own=pictures: own[frame])
        truth += [CocoPicture(f"{name}_{n}.jpg", clips.SIZE, boxes) for n, (_, boxes) in enumerate(frames) if n % 2]
    write_coco(folder / "boxes.json", CLASSES, truth, "")
    (folder / "copy-of-a.mp4").write_bytes((folder / "a.mp4").read_bytes())
    (folder / "groups.csv").write_text("path,operation\na.mp4,a\n")
    (folder / "trial.toml").write_text(
        'budgets.frames = [4]\nstrategies = ["uniform"]\nseeds = [0]\n'
        'recipes = [{recipe = "teacher", size = 64, steps = 2}]'
    )
    data = '\ndata = {videos = ["a.mp4", "c.mp4"], labels = ["boxes.json"]}\nfolds = [{test = ["c"]}]'
    (folder / "data.toml").write_text((folder / "trial.toml").read_text() + data)


def hide(project, *videos):
    with Store(project.folder).writing() as db:
        add_mask(db, videos[0], MASK, shared=True)
        for video in videos:
            set_excluded(db, video, OUT_OF_BODY, True)


def run(line):
    said = io.StringIO()
    with (
        patch.object(sys, "argv", ["trocar", *line.replace(">", "").removeprefix("! ").split()]),
        redirect_stdout(said),
        redirect_stderr(said),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return stopped.value.code, said.getvalue()


def expect_refusal_to_replace(line, target):
    mine = Path(target, "mine.txt") if target.endswith("/") else Path(target)
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    code, said = run(line)
    assert (code, mine.read_text()) == (2, "mine"), (line, said)
    assert re.search("already there|not empty", said), (line, said)
    mine.unlink()


def shown_by_the_studio(project):
    studio = create_app(State(Store(project.folder), TrainOptions(), proposals=False), "token")
    client = TestClient(studio, base_url="http://127.0.0.1", headers={"X-Token": "token"})
    return {route: pictures(client) for route, pictures in PICTURE_ROUTES.items()}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """The folder after every line has run in it, what it held before, and the pictures of each studio route."""
    film(folder := tmp_path_factory.mktemp("everything"))
    for name in OWN_FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
        os.utime(folder / name, (0, 0))
    before = {file: content for file, content in contents(folder).items() if not file.name.startswith(".trocar-")}
    project = Project(folder)
    hide(project, *project.add(*(folder / f"{name}.mp4" for name in "abc")).videos)
    with chdir(folder), patch.dict(os.environ, TROCAR_CACHE_GB="0"), patch.object(Server, "run"):
        for line in LINES:
            targets = re.findall(r">(\S+)", line)
            for target in targets:
                expect_refusal_to_replace(line, target)
            replaces_its_own = targets and not targets[0].endswith("/") and QUICK not in line  # training is too slow
            for _ in range(2 if replaces_its_own else 1):
                code, said = run(line)
                assert code == (2 if line.startswith("!") else 0), (line, said)
            if line.startswith("annotate"):
                shown = shown_by_the_studio(project)
    return SimpleNamespace(folder=folder, before=before, shown=shown)


@pytest.fixture
def hidden(tmp_path):
    film(tmp_path)
    project = Project(tmp_path)
    hide(project, *project.add(tmp_path / "a.mp4", tmp_path / "b.mp4").videos)
    return project


def commands(group, name=""):
    for word, command in group.commands.items():
        yield from commands(command, f"{name}{word} ") if hasattr(command, "commands") else [(name + word, command)]


def test_every_command_and_every_option_with_a_path_has_a_line():
    for name, command in commands(get_command(app)):
        lines = [f"{line} " for line in LINES if f"{line.removeprefix('! ')} ".startswith(f"{name} ")]
        assert lines, name
        hints = get_type_hints(inspect.unwrap(command.callback))
        for option in (each.opts[0] for each in command.params if "Path" in str(hints.get(each.name))):
            assert not option.startswith("-") or any(f" {option} " in line for line in lines), (name, option)


def test_a_users_own_files_are_untouched(used):
    assert used.before.items() <= contents(used.folder).items()


def test_nothing_temporary_is_left(used):
    assert [*used.folder.rglob(".trocar-scratch-*"), *used.folder.rglob(".trocar-work")] == []


def test_no_picture_that_a_command_wrote_shows_the_patch(used):
    original = clips.played(used.folder / "a.mp4")
    assert all(map(shows_patch, original))
    assert [frame for frame in range(FRAMES) if shows_patch(original[frame][24:])] == [*OUT_OF_BODY]

    written = {
        file.relative_to(used.folder).as_posix(): pictures_in(file)
        for file in contents(used.folder).keys() - used.before.keys()
    }
    assert [name for name, pictures in written.items() if any(map(shows_patch, pictures))] == []
    with_pictures = {name.partition("/")[0] for name, pictures in written.items() if any(map(np.any, pictures))}
    assert {
        "sheet.jpg",
        "queue",
        "scored.html",
        "found.mp4",
        "shared.mp4",
        "coco",
        "reports",
        "studied",
    } <= with_pictures


def test_every_studio_route_that_could_give_a_picture_has_a_row():
    modules = [import_module(f"{routes.__name__}.{each.name}") for each in pkgutil.iter_modules(routes.__path__)]
    answers = {r.path: get_type_hints(r.endpoint)["return"] for module in modules for r in module.router.routes}
    raw = {path for path, answer in answers.items() if isinstance(answer, type) and issubclass(answer, Response)}
    assert raw == PICTURE_ROUTES.keys()


@pytest.mark.parametrize("route", PICTURE_ROUTES)
def test_no_studio_route_shows_the_patch(used, route):
    assert any(map(np.any, used.shown[route])) or route == "/analysis"
    assert not any(map(shows_patch, used.shown[route]))


def test_neither_the_live_page_nor_its_overlay_shows_the_patch(hidden, trained, monkeypatch):
    sent, pictures = planted(clips.numbered_picture(7), 0), []
    monkeypatch.setattr(clips, "numbered_picture", lambda _: sent)
    with served(range(20)) as stream, viewer(0) as (url, show):

        def look(frame):
            show(frame)
            pictures.append(decoded(httpx.get(url.replace("/?", "/frame?"), trust_env=False).content))

        out = hidden.detect_live(
            stream.address, look, out=hidden.folder / "live.mp4", model=trained.folder / "models/001"
        )
    assert pictures
    assert shows_patch(sent)
    assert not any(map(shows_patch, pictures + clips.played(out.out)))
