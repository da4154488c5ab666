# mypy: disable-error-code="no-untyped-call"
"""The only process that imports Ultralytics. `fit_yolo` starts it.

On stdout it gives the number of epochs left, then a line for each that it has saved. All else goes to stderr.
"""

import json
import os
import shutil
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from trocar.media.atomic import replacing

if TYPE_CHECKING:
    from trocar.training.papers.yolo_process import Job

# Relative to the run's folder, because Ultralytics drops apostrophes from the paths of weights.
_START, _CHECKPOINT = "start.pt", "checkpoint.pt"


def main() -> None:
    folder, job, seed, device = json.loads(sys.argv[1])
    os.chdir(folder)
    report = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    sys.stdout = sys.stderr  # one buffer, so that the log is in order and ends with the cause of a failure
    try:
        tame_ultralytics()
        _train(job, report, seed=seed, device=device)
        _export(job)
    except Exception as error:
        traceback.print_exc()
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))


def tame_ultralytics() -> None:
    from ultralytics.utils import SETTINGS, USER_CONFIG_DIR, torch_utils

    SETTINGS.update({name: False for name, value in SETTINGS.items() if value is True})  # analytics and every logger
    (USER_CONFIG_DIR / "Arial.ttf").touch()  # it is downloaded if missing, even offline, and only plots would read it
    vars(torch_utils)["NUM_THREADS"] = int(os.environ["OMP_NUM_THREADS"])  # its own count ignores the affinity


def _train(job: Job, report: TextIO, **options: object) -> None:
    from ultralytics.models.yolo.detect import DetectionTrainer
    from ultralytics.nn.tasks import load_checkpoint

    class Trainer(DetectionTrainer):
        """It never validates, so the last epoch is the result."""

        def validate(self) -> tuple[dict[str, float], None]:
            return {}, None

        def final_eval(self) -> None:
            pass

    def keep(trainer: Trainer) -> None:
        with replacing(Path(_CHECKPOINT)) as scratch:  # an interruption can leave Ultralytics' own file half written
            shutil.copyfile(trainer.last, scratch)
        print(trainer.epoch + 1, file=report)

    done = load_checkpoint(_CHECKPOINT)[1]["epoch"] + 1 if Path(_CHECKPOINT).exists() else 0
    options |= {"model": _CHECKPOINT, "resume": _CHECKPOINT} if done else {"model": _checked(job["start"])}
    options |= {"data": job["data"], "imgsz": job["size"], "epochs": job["epochs"], "batch": job["batch"]}
    options |= {"pretrained": job["pretrained"], "save_dir": "run", "val": False, "plots": False}
    options["amp"] = False  # for fp16 it downloads weights to check with, and in bf16 its loss rounds boxes to 4 pixels
    print(job["epochs"] - done, file=report)
    if done < job["epochs"]:
        trainer = Trainer(overrides=options)
        trainer.add_callback("on_model_save", keep)
        trainer.train()


def _checked(start: str) -> str:
    """The start as Ultralytics should be given it, if it leads to a model that `runtime.yolo` can run."""
    from ultralytics.nn.modules import Detect, v10Detect
    from ultralytics.nn.tasks import DetectionModel, load_checkpoint

    is_file = Path(start).is_absolute()
    model: Any
    try:
        model = load_checkpoint(shutil.copyfile(start, _START))[0] if is_file else DetectionModel(start, verbose=False)
    except Exception:
        traceback.print_exc()
        if is_file:
            sys.exit(f"{start} is damaged, or holds more than plain Ultralytics weights. Delete it and fetch it again.")
        sys.exit(f"It has no architecture called {Path(start).stem}. Give a name such as yolov8s.")
    if type(model.model[-1]) not in (Detect, v10Detect) or model.stride.tolist() != [8, 16, 32]:
        sys.exit(f"{start} is not a plain box detector with strides 8, 16 and 32. Give weights such as yolov8s.")
    return _START if is_file else start


def _export(job: Job) -> None:
    """Where a model has an NMS-free head too, this takes the ordinary one, as `predict` does."""
    import onnx
    from ultralytics.models import YOLO

    file = YOLO(_CHECKPOINT).export(format="onnx", imgsz=job["size"], dynamic=True, simplify=False, device="cpu")
    model = onnx.load(file)
    licence = {entry.key: entry.value for entry in model.metadata_props if entry.key == "license"}
    onnx.helper.set_model_props(model, licence)  # the other entries give away the project's path
    onnx.save(model, job["out"])


if __name__ == "__main__":
    main()
