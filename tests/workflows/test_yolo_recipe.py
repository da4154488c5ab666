import functools
import http.server
import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from trainer import SIZE, box, film

import trocar
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import ModelError, ProjectError
from trocar.demo.scene import CLASSES, Scene
from trocar.project.masks import add_mask
from trocar.project.store import Store
from trocar.runtime.yolo import load_yolo
from trocar.training.papers import yolo_process

NAMES = ["yes", "Schere: 'ü' #1", "鉗子 [{,", "0"]
PEER = Path(__file__).with_name("ultralytics_peer.py")
QUICK = {"size": 64, "epochs": 1}

WATCHER = """
import atexit, json, os, re, sys

for name in ("PYTEST_CURRENT_TEST", "GITHUB_ACTIONS"):  # Ultralytics keeps quiet when it knows that it is tested
    os.environ.pop(name, None)
os.cpu_count = lambda: 64

def note(name, value):
    with open(os.path.join(os.path.dirname(__file__), name), "a") as file:
        print(json.dumps(value), file=file)

def block(event, arguments):
    fetches = event == "subprocess.Popen" and re.search(r"\\b(curl|pip|uv)\\b", str(arguments[1]))
    if fetches or event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        note("attempts", repr((event, arguments[:2])))
        raise OSError("blocked by the test")

def leave():
    if utils := sys.modules.get("ultralytics.utils"):
        switched_on = [name for name, value in utils.SETTINGS.items() if value is True]
        note("state", {"threads": sys.modules["torch"].get_num_threads(), "switched_on": switched_on})

sys.addaudithook(block)
atexit.register(leave)
note("pids", os.getpid())
"""


def notes(file):
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def peer(folder, *arguments):
    env = os.environ | {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
    subprocess.run([sys.executable, PEER, *map(str, arguments)], cwd=folder, env=env, check=True)


def boxed_project(folder):
    project, truth = trocar.Project(folder / "St Mary's [1]"), film(folder, "a", 0, range(0, 100, 25))
    project.add(folder / "a")
    box(project, truth, NAMES)
    return project


@pytest.fixture(scope="module", autouse=True)
def world(tmp_path_factory):
    """A mock of Ultralytics' releases, an empty cache, and a watcher in every Python process that is started."""
    root = tmp_path_factory.mktemp("world")
    world = SimpleNamespace(
        release=root / "release", watcher=root / "watcher", cache=root / "torch", home=root / "home"
    )
    for folder in vars(world).values():
        folder.mkdir()
    (world.watcher / "sitecustomize.py").write_text(WATCHER)
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=world.release)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        patch.setattr(yolo_process, "RELEASE", f"http://127.0.0.1:{server.server_port}")
        patch.delenv("TROCAR_WEIGHTS", raising=False)
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("TORCH_HOME", str(world.cache))
        patch.setenv("XDG_CONFIG_HOME", str(world.home))
        patch.setenv("PYTHONPATH", str(world.watcher), prepend=os.pathsep)
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("ULTRALYTICS_API_KEY", "ul_" + "0" * 40)
        yield world
        server.shutdown()


@pytest.fixture(scope="module")
def tuned(world, tmp_path_factory):
    """A model from downloaded weights. Its training was interrupted after the first of two epochs."""
    folder = tmp_path_factory.mktemp("tuned")
    project, seen = boxed_project(folder), SimpleNamespace(folder=folder, totals=[])
    peer(folder, "invent", world.release / "yolov8n.pt", len(NAMES))

    def progress(items, description, total):
        for item in items:
            if description == "Training YOLO":
                seen.totals.append(total)
                if total == 2:
                    raise KeyboardInterrupt
                shutil.copy(next(project.folder.rglob("checkpoint.pt")), folder)
            yield item

    project = trocar.Project(project.folder, progress=progress)
    with pytest.raises(KeyboardInterrupt):
        project.train("yolov8n", size=64, epochs=2)
    seen.worker, seen.left_behind = notes(world.watcher / "pids")[-1], list(project.folder.rglob("*.jpg"))
    (world.release / "yolov8n.pt").unlink()  # so the second run must find it in the cache
    seen.entry, seen.model = project.train("yolov8n", size=64, epochs=2), project.model()
    return seen


def test_boxes_equal_those_of_ultralytics(tuned):
    sizes = [Size(160, 96), Size(150, 57), Size(41, 50)]
    pictures = [Scene(3, size).render(1)[0] for size in sizes]
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(tuned.folder / f"{number}.png")
    peer(tuned.folder, "predict", "checkpoint.pt", 64, 0.05, "0.png", "1.png", "2.png")
    for number, found in enumerate(tuned.model.detect(pictures, 0.05)):
        rows = np.load(tuned.folder / f"{number}.npy")
        theirs = Boxes.of(rows[:, :4], rows[:, 5], rows[:, 4])
        theirs = theirs[theirs.areas > 0]
        assert len(theirs) > 5
        assert found.labels.tolist() == theirs.labels.tolist()
        assert found.xyxy == pytest.approx(theirs.xyxy, abs=0.05)
        assert found.scores == pytest.approx(theirs.scores, abs=1e-3)
    assert tuned.model(pictures[0], 1.0) == Boxes.of()


def test_a_picture_has_at_most_300_boxes(tuned):
    card = tuned.model.card
    larger = card.model_copy(update={"architecture": card.architecture.model_copy(update={"long_side": 320})})
    assert len(load_yolo(tuned.entry.folder, larger)([Scene(3, Size(160, 160)).render(1)[0]], 0)[0]) == 300


def test_training_starts_from_the_pretrained_weights(tuned):
    """The invented ones are sure of much, and the bare architecture of nothing."""
    assert tuned.model(Scene(3, SIZE).render(1)[0], 0).scores[0] > 0.3
    assert tuned.model.card.training.qualifiers == []


def test_the_model_is_a_card_and_an_onnx_file(tuned):
    assert sorted(file.name for file in tuned.entry.folder.iterdir()) == ["model.json", "model.onnx"]
    card = tuned.model.card
    assert (card.classes, card.architecture.backbone, card.training.steps) == (NAMES, "yolov8n", 2)
    assert "AGPL-3.0" in card.licence
    assert b"St Mary" not in (tuned.entry.folder / "model.onnx").read_bytes()
    assert "ultralytics" not in sys.modules
    script = "import sys, numpy, trocar; trocar.load_model(sys.argv[1])(numpy.zeros((9, 9, 3), 'uint8'));"
    subprocess.run([sys.executable, "-c", script + "sys.exit('torch' in sys.modules)", tuned.entry.folder], check=True)


def test_an_interruption_stops_the_worker_and_loses_no_epoch(tuned):
    with pytest.raises(ProcessLookupError):
        os.kill(tuned.worker, 0)
    assert tuned.left_behind == []
    assert tuned.totals == [2, 1]


def test_the_worker_reaches_for_nothing_and_keeps_to_its_threads(tuned, world):
    assert notes(world.watcher / "attempts") == []
    assert {"threads": 1, "switched_on": []} in notes(world.watcher / "state")
    assert not (world.home / "Ultralytics").exists()


def test_the_watcher_would_notice(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    command = [sys.executable, "-c", f"import urllib.request; urllib.request.urlopen('{yolo_process.RELEASE}')"]
    assert subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=False).returncode
    assert "127.0.0.1" in notes(tmp_path / "attempts")[0]


def test_a_bare_architecture_with_a_head_that_needs_no_nms(tmp_path, world):
    project = boxed_project(tmp_path)
    project.train("yolov8n", weights="yolo26n", bare=True, size=70, epochs=1)
    model = project.model()
    assert (model.card.training.qualifiers, model.card.architecture.long_side) == (["not pretrained"], 96)
    found = model(Scene(3, SIZE).render(1)[0], 0)
    assert 0 < found.scores[0] < 0.3
    assert found.labels.max() < len(NAMES)
    assert notes(world.watcher / "attempts") == []


def test_weights_cannot_run_code(tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "yolov8n.pt").write_bytes(pickle.dumps(Trap(), protocol=2))
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path))
    project = boxed_project(tmp_path)
    with pytest.raises(ModelError, match=r"yolov8n\.pt is damaged.*\n.*ultralytics\.log"):
        project.train("yolov8n", **QUICK)
    assert not (tmp_path / "ran").exists()
    assert list(project.folder.rglob("*.jpg")) == []


def test_other_kinds_of_model_are_refused(tmp_path):
    with pytest.raises(ModelError, match="not a plain box detector"):
        boxed_project(tmp_path).train("yolov8n", weights="yolov8n-seg", bare=True, **QUICK)


def test_missing_weights_are_never_a_random_start(tmp_path, monkeypatch):
    project = boxed_project(tmp_path)
    with pytest.raises(ModelError, match=r"yolov8s\.pt could not be downloaded.*\n.*--weights FILE.*--bare"):
        project.train("yolov8n", weights="yolov8s")
    with pytest.raises(ModelError, match="neither a file nor a name"):
        project.train("yolov8n", weights="yolov8n.yaml")
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match=r"yolov8n\.pt is missing.*\n.*--bare"):
        project.train("yolov8n")
    monkeypatch.setitem(sys.modules, "ultralytics", None)
    with pytest.raises(ModelError, match=r"pip install.*\[yolo\]"):
        project.train("yolov8n")


def test_yolo_sees_nothing_unknown_and_nothing_masked(tmp_path, caplog, monkeypatch):
    def intercept(job, run):
        shutil.copytree(Path(job["data"]).parent, tmp_path / "data")
        raise KeyboardInterrupt

    monkeypatch.setattr("trocar.training.papers.yolo.fit_yolo", intercept)
    project = trocar.Project(tmp_path / "project")
    whole, ignoring, partial, _ = film(tmp_path, "a", 0, range(0, 100, 25))
    project.add(tmp_path / "a")
    one = Boxes.of([(40, 24, 80, 72)], 1)
    box(project, {ignoring: Boxes.join([one, replace(one, ignore=np.array([True]))])})
    box(project, {partial: Boxes.of([(0, 0, 9, 9)])}, CLASSES[:1])
    with pytest.raises(ProjectError, match="every class is boxed"):
        project.train("yolov8n", bare=True, **QUICK)

    box(project, {whole: Boxes.join([one, Boxes.of([(128, 0, 160, 16)], ignore=True)])})
    with Store(project.folder).writing() as db:
        add_mask(db, project.status().videos[0], (0, 0, 32, 16), shared=False)
    with pytest.raises(KeyboardInterrupt):
        project.train("yolov8n", bare=True, **QUICK)
    (labels,), (picture,) = (tmp_path / "data").rglob("*.txt"), (tmp_path / "data").rglob("*.jpg")
    assert np.loadtxt(labels).tolist() == [1, 0.375, 0.5, 0.25, 0.5]
    top = np.asarray(Image.open(picture))[:14]
    assert max(top[:, :30].max(), top[:, 130:].max()) < 5 < top[:, 40:120].mean()
    assert "1 frame on which some class is not boxed" in caplog.text
    assert "1 frame with an ignore region over a box" in caplog.text
    assert "ignore regions of 1 frame" in caplog.text
