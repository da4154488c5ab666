"""The demo: the real pipeline, on a schedule short enough to watch."""

import logging
from pathlib import Path
from typing import NamedTuple

from trocar.api import Project
from trocar.core.errors import TrocarError
from trocar.core.progress import Progress
from trocar.demo.annotator import Annotator
from trocar.demo.scene import INSTRUMENTS, Scene
from trocar.workflows.analysis.analyze import Analysis
from trocar.workflows.evaluation.evaluate import Evaluation

logger = logging.getLogger(__name__)

_TRAINING = ("trainer-1", "trainer-2", "trainer-3", "trainer-4")
_HELD_OUT = "trainer-5"
_SECONDS = 8
_MARKER = "SYNTHETIC.txt"
_NOTE = "This scene is synthetic. Its figures show that the pipeline works, and say nothing about real surgery."


class Demo(NamedTuple):
    evaluation: Evaluation
    overlay: Path
    """Both are of the held-out clip."""
    analysis: Analysis


def run_demo(folder: Path, progress: Progress, steps: int = 200, pool: int = 60) -> Demo:
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise TrocarError(f"{folder} holds other files. Give the demo a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text(f"{_NOTE}\n", encoding="utf-8")
    project = Project(folder, progress)
    annotator = Annotator({name: Scene(seed) for seed, name in enumerate((*_TRAINING, _HELD_OUT))}, folder)

    logger.info("1. Film five synthetic box-trainer clips, and hold one out.   (trocar add)")
    project.add(*(annotator.film(name, _SECONDS, progress) for name in _TRAINING))
    held_out = annotator.film(_HELD_OUT, _SECONDS, progress)
    project.add(held_out, test=True)

    logger.info(
        "2. Tag which tools are in view, and mark boxes and tips on a few frames.   (trocar select, trocar import)"
    )
    project.import_labels(*(annotator.tag(name, step=5) for name in _TRAINING))
    if not project.status().train.boxed_frames:  # an earlier, interrupted demo has its boxes
        project.import_labels(annotator.box(project.select(frames=40) + project.select(frames=50, test=True)))

    logger.info("3. Train a teacher, and a real-time student on the teacher's labels.   (trocar train)")
    project.train(size=320, steps=steps, pool=pool)

    logger.info("4. Score the student on the clip that it never saw.   (trocar evaluate, trocar detect)")
    evaluation = project.evaluate(report=folder / "report.html", pictures=True, note=_NOTE)
    overlay = project.detect(held_out, out=folder / "overlay.mp4", caption="Synthetic scene").out

    logger.info("5. Tell which instrument was in use when in each clip, and how it moved.   (trocar analyze)")
    return Demo(evaluation, overlay, project.analyze(out=folder / "analysis", classes=INSTRUMENTS, note=_NOTE))
