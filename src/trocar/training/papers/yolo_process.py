"""Ultralytics at arm's length: its weights, and the process that it trains in.

It is never imported here, since it patches `torch.save` and the thread counts, and reports home by default.
"""

import json
import os
import re
import subprocess
import sys
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import TypedDict
from urllib.request import urlopen

import torch

from trocar.core.errors import ModelError
from trocar.media.atomic import replacing
from trocar.models.backbones import FOLDER_VARIABLE
from trocar.runtime.engines import thread_count
from trocar.training.run import Run

DEFAULT_WEIGHTS = "yolov8n"
RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
_NAME = re.compile(r"yolo[\w-]+(\.pt)?", re.ASCII)
_PATIENCE_SECONDS = 30
SWITCHES = {
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "false",
    "ULTRALYTICS_API_KEY": "",
    "ULTRALYTICS_SAFE_LOAD": "1",  # a .pt file is a pickle, which could otherwise run any code
}


class Job(TypedDict):
    """What the worker is asked to do. Its paths are absolute."""

    start: str
    """A file of weights, or the name of an architecture with `.yaml`."""
    pretrained: bool
    data: str
    out: str
    size: int
    epochs: int
    batch: int


def starting_point(weights: str | None, bare: bool) -> str:
    """A job's `start` for the name or file that a user gave."""
    if find_spec("ultralytics") is None:
        raise ModelError('The recipe yolov8n needs Ultralytics (AGPL-3.0). In Trocar\'s folder: pip install ".[yolo]"')
    weights = weights or DEFAULT_WEIGHTS
    if (file := Path(weights)).is_file():
        return str(file.absolute())
    if not _NAME.fullmatch(weights):
        raise ModelError(f"{weights} is neither a file nor a name of Ultralytics weights, such as yolov8s.")
    return f"{file.stem}.yaml" if bare else str(_pretrained(f"{file.stem}.pt").absolute())


def _pretrained(name: str) -> Path:
    remedies = "Or give `--weights FILE`, or `--bare` to train the bare architecture, which is not pretrained."
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (file := Path(folder, name)).is_file():
            raise ModelError(f"{file} is missing. Copy it there from {RELEASE}/{name}\n{remedies}")
    elif not (file := Path(torch.hub.get_dir(), "checkpoints", name)).is_file():
        try:
            with urlopen(f"{RELEASE}/{name}", timeout=_PATIENCE_SECONDS) as response, replacing(file) as scratch:
                scratch.write_bytes(response.read())
        except (OSError, HTTPException) as error:
            raise ModelError(
                f"The pretrained weights {RELEASE}/{name} could not be downloaded ({error}).\n"
                f"Put them in a folder and set {FOLDER_VARIABLE} to it. {remedies}"
            ) from error
    return file


def fit_yolo(job: Job, run: Run) -> None:
    """Train and export, carrying on from the last finished epoch if the run's folder holds one."""
    folder, log = run.folder.absolute(), run.folder / "ultralytics.log"
    orders = json.dumps([str(folder), job, run.seed, run.device.name])
    command = [sys.executable, "-P", "-m", "trocar.training.papers.yolo_worker", orders]
    env = os.environ | SWITCHES | {"YOLO_CONFIG_DIR": str(folder), "OMP_NUM_THREADS": str(thread_count())}
    with log.open("wb") as output, subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=output) as worker:
        try:
            assert worker.stdout
            epochs_left = int(worker.stdout.readline() or 0)
            for _ in run.progress(worker.stdout, "Training YOLO", epochs_left):
                pass
            status = worker.wait()
        finally:
            worker.kill()
    if status:
        said = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        cause = said if status > 0 else f"It was ended by signal {-status}, perhaps for lack of memory."
        raise ModelError(f"Ultralytics stopped. {cause}\nIts whole output is in {log}.")
