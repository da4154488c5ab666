"""The command line's contract: what goes to which stream, the JSON keys, and the exit status."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from trocar.cli import main
from trocar.core.offline import silence_telemetry
from trocar.demo.scene import CLASSES
from trocar.runtime import engines


@pytest.fixture
def run(trained, capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trocar", "-p", *map(str, (trained.folder, *arguments))])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_json_results_have_their_keys_and_are_alone_on_stdout(run):
    status = json.loads(run("status", "--json")[1])
    assert {"classes", "boxed_frames", "tagged_frames", "boxes", "annotation_minutes"} < status.keys()
    video = {"name": "c", "operation": "c", "split": "test", "frames": 8, "width": 160, "height": 96}
    assert video.items() < status["videos"][2].items()

    picks = json.loads(run("select", "--frames", 2, "--strategy", "hybrid", "--json")[1])
    assert [list(pick) for pick in picks] == [["video", "frame", "score"]] * 2

    _, out, err = run("evaluate", "--json")
    assert all(0 <= json.loads(out)[key] <= 1 for key in ("map", "map50", "precision", "recall"))
    assert list(json.loads(out)["per_class"]) == status["classes"]
    assert "Detecting" in err


def test_the_loop_in_words(run, footage, tmp_path):
    for arguments, said in [
        (("select", "--minutes", 1), "Queued"),
        (("export", "queue", tmp_path / "queue"), "Wrote"),
        (("export", "labels", tmp_path / "labels", "--format", "coco"), "Wrote"),
        (("import", tmp_path / "labels"), "on 12 frames"),
        (("train", "--size", 64, "--steps", 2, "--pool", 0), "Model 2"),
        (("evaluate", "--model", 1), "on 8 held-out frames"),
        (("status",), "too few for an interval"),
        (("select", "--frames", 1, "--class", CLASSES[0]), "Queued"),
        (("detect", footage / "c", "--out", tmp_path / "found.csv"), "at 8 frames"),
        (("hold-out", "b", "--from", 4), "optimistic"),
        (("status",), "Next: trocar"),
    ]:
        code, out, err = run(*arguments)
        assert (code, said in out) == (0, True), (arguments, out, err)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("add", "missing.mp4"), "missing.mp4"),
        (("import", "missing.json"), "missing.json"),
        (("select",), "--frames"),
        (("detect", "a", "--out", "a.csv", "--out=a.mp4"), "--out was given twice"),
        (("evaluate", "--model", 1, "--model", 2), "--model was given twice"),
        (("export", "labels", "out", "--format", "coco", "--format", "voc"), "--format was given twice"),
        (("--project", "other", "status"), "--project was given twice"),
        (("classes", "rename", "hook", "h\udce9"), "UTF-8"),
        (("hold-out", "nobody"), "nobody"),
        (("evaluate", "--model", 7), "no model 7"),
        (("evaluate", "--predictions", "missing.json"), "missing.json"),
        (("detect", "missing.mp4", "--out", "found.csv"), "missing.mp4"),
        (("detect", ".", "--model", "nowhere", "--out", "found.csv"), "nowhere"),
    ],
)
def test_a_mistake_gets_a_line_or_two_and_status_2(run, arguments, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert named in err
    assert len(err.splitlines()) <= 2


def test_a_batch_goes_on_past_a_bad_file_but_does_not_look_like_success(run, footage, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    code, out, err = run("detect", tmp_path / "broken.mp4", footage / "c", "--out", tmp_path / "found.csv")
    assert (code, "at 8 frames" in out, "broken.mp4" in err) == (2, True, True)


@pytest.mark.parametrize(("command", "heavy"), [("--help", "numpy"), ("status", "torch")])
def test_quick_commands_import_nothing_heavy(trained, command, heavy):
    line = [sys.executable, "-X", "importtime", "-m", "trocar", "-p", trained.folder, command]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    modules = {row.rpartition("|")[2].strip() for row in imports.splitlines()}
    assert "typer" in modules
    assert heavy not in modules


@pytest.mark.parametrize("encoding", ["ascii", "cp1251"])
def test_a_pipe_that_lacks_a_letter_gets_an_escape(trained, encoding):
    line = [sys.executable, "-m", "trocar", "-p", trained.folder, "classes", "rename", "hook", "Häkchen"]
    done = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert (done.returncode, done.stdout.strip()) == (0, rb"hook is now called H\xe4kchen")


def test_telemetry_is_switched_off_in_an_onnx_runtime_that_has_started(monkeypatch):
    calls = []
    monkeypatch.setitem(sys.modules, "onnxruntime", SimpleNamespace(disable_telemetry_events=lambda: calls.append(1)))
    silence_telemetry()
    assert calls == [1]


def test_the_hubs_telemetry_is_switched_off_though_it_was_imported_first():
    script = (
        "from huggingface_hub import constants; import trocar, hf_xet; "
        "print(constants.HF_HUB_DISABLE_TELEMETRY, hf_xet.XetConfig().get('telemetry.enabled'))"
    )
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "DO_NOT_TRACK"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env, check=True)
    assert done.stdout.split() == ["True", "False"]


def test_telemetry_is_switched_off_before_a_model_is_opened(trained, monkeypatch):
    calls = []
    monkeypatch.setattr(engines.onnxruntime, "disable_telemetry_events", lambda: calls.append(1))
    engines.onnx_session(trained.folder / "models" / "001" / "model.onnx")
    assert calls == [1]


def test_a_report_with_pictures_outlasts_one_without(run):
    with_pictures = Path(json.loads(run("evaluate", "--pictures", "--json")[1])["report"])
    assert run("evaluate", "--json")[0] == 0
    assert "image/jpeg" in with_pictures.read_text(encoding="utf-8")
