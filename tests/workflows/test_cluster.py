"""On a real Ray instance, on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import sys

import clips
import numpy as np
import pytest
import trainer

import trocar
from trocar.core.parallel import parallel_map

HEAD = """
import sys
import ray
from ray._private.node import Node

Node.start_api_server = lambda *_, **__: None  # that process asks cloud providers' metadata services where it is
head = ray.init(num_cpus=1, include_dashboard=False, object_store_memory=400e6, log_to_driver=False)
print(head.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray on loopback
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        with subprocess.Popen([sys.executable, "-c", HEAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as head:
            address = head.stdout.readline().decode().strip()
            assert address.startswith("127.0.0.1:")
            yield address


def test_a_killed_worker_loses_nothing_and_an_error_arrives_as_itself(address, tmp_path):
    def work(number):
        if number == 2 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 4:
            raise trocar.TrocarError("Four is too many.")
        return number, os.getpid()

    with trocar.cluster(address):
        results = parallel_map(work, range(5))
        numbers, processes = zip(*(next(results) for _ in range(4)), strict=True)
        with pytest.raises(trocar.TrocarError, match=r"^Four is too many\.$"):
            next(results)
    assert numbers == (0, 1, 2, 3)
    assert len(set(processes) - {os.getpid()}) == 2


def test_results_equal_the_local_ones(address, trained, footage, tmp_path, monkeypatch):
    monkeypatch.setattr("trocar.workflows.inference.detect._FRAMES_A_JOB", 12)
    videos = [clips.write_clip(tmp_path / f"{n}.mp4", range(100 * n, 100 * n + 20)) for n in range(2)]
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    (tmp_path / "study.toml").write_text('budgets.frames = [2]\nrecipes = [{recipe = "teacher", size = 64, steps = 2}]')

    def work(name):
        project = trocar.Project(shutil.copytree(trained.folder, tmp_path / name, ignore=lambda *_: ["cache"]))
        [trial] = project.study(tmp_path / "study.toml").trials
        shutil.rmtree(project.folder / "cache")
        added = project.add(videos[0], tmp_path / "broken.mp4", videos[1])
        queue = project.select(frames=5, strategy="frame-diff")
        project.detect(*videos, footage / "c", out=tmp_path / f"{name}.csv", min_score=0.01, track=True)
        project.train("teacher-boxes", **trainer.QUICK)
        features = [np.load(file) for file in sorted(project.folder.glob("cache/vit*/*.npy"))]
        exact = ([(video.name, video.content_hash) for video in added.videos], [*map(str, added.failures)], queue)
        return exact, (tmp_path / f"{name}.csv").read_text(), trial, np.stack(features)

    local = work("local")
    with trocar.cluster(address), monkeypatch.context() as patch:
        for here in ("media.video.scan_timeline", "runtime.model.Model.detect", "sampling.frame_diff.differences"):
            patch.setattr(f"trocar.{here}", None)
        for here in ("models.teacher.Teacher.features", "workflows.study.sweep.run_trial"):
            patch.setattr(f"trocar.{here}", None)
        remote = work("remote")
    assert remote[:2] == local[:2]
    assert local[1].count("\n") > 40
    assert (remote[2].minutes, remote[2].map50) == (local[2].minutes, pytest.approx(local[2].map50, abs=1e-3))
    np.testing.assert_allclose(remote[3], local[3], atol=0.02)


def test_a_word_for_which_ray_would_start_a_cluster_is_refused(tmp_path):
    run = subprocess.run([sys.executable, "-m", "trocar", "add", tmp_path, "--ray", "local"], capture_output=True)
    assert (run.returncode, run.stderr[:7]) == (2, b"Error: ")
    assert b"HOST:PORT" in run.stderr
