import http.server
import os
import re
import subprocess
import sys
import threading

import pytest
import torch
from safetensors.torch import load_file, save_file

import trocar
from trocar.core.errors import ModelError
from trocar.models.backbones import BACKBONES, MOBILENET_V4, weights_file
from trocar.models.student import create_student


def test_a_filled_folder_is_where_the_weights_come_from(tmp_path, monkeypatch):
    assert len(trocar.download_weights(tmp_path)) == len(BACKBONES)
    file = tmp_path / f"{MOBILENET_V4}.safetensors"
    weights = {name: value.clone() for name, value in load_file(file).items()}
    weights["conv_stem.weight"].fill_(7)
    save_file(weights, file)
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path))
    assert (create_student(MOBILENET_V4, 1, 64, 16, "sizes", pretrained=True).stem[0].weight == 7).all()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda _: None, "is missing"),
        (lambda file: file.write_bytes(b"cut short"), "is damaged"),
        (lambda file: save_file({"other": torch.ones(1)}, file), "holds other weights"),
    ],
)
def test_unusable_weights_are_never_a_random_start(tmp_path, monkeypatch, write, cause):
    write(tmp_path / f"{MOBILENET_V4}.safetensors")
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match=cause):
        create_student(MOBILENET_V4, 1, 64, 16, "sizes", pretrained=True)


def test_a_failed_download_names_the_remedy(tmp_path):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        mock = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "empty")}
        command = [sys.executable, "-m", "trocar", "weights", tmp_path]
        done = subprocess.run(command, env=os.environ | mock, capture_output=True, text=True, check=False)
        hub.shutdown()
    assert done.returncode == 2
    assert "could not be downloaded" in done.stderr
    assert "TROCAR_WEIGHTS" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_hub_is_asked_for_one_commit(monkeypatch):
    monkeypatch.delenv("TROCAR_WEIGHTS", raising=False)
    monkeypatch.setattr("trocar.models.backbones.hf_hub_download", lambda *_, revision, **__: revision)
    assert all(re.fullmatch("[0-9a-f]{40}", weights_file(name).name) for name in BACKBONES)
