"""What `evaluate` costs as the held-out frames grow, beside another version of Trocar.

    python benchmarks/evaluation.py [--against SRC] [--frames 150 600]

SRC is the `src` folder of an earlier version, which then makes the projects and the model that both score. The held-out
video is synthetic 854×480, with two boxed frames a second. Each figure is of a whole process.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

from footage import CLIP_FRAMES, FPS, SIZE, film
from process import Run, trocar

from trocar.core.boxes import Boxes
from trocar.demo.scene import CLASSES
from trocar.formats.coco import CocoPicture, write_coco
from trocar.project.naming import picture_name

STEP = FPS // 2
TRAINING_FRAMES = 6


def box(project: Path, video: Path, truth: Sequence[Boxes], count: int) -> None:
    frames = range(0, count * STEP, STEP)
    pictures = (CocoPicture(picture_name(video.stem, n), SIZE, truth[n % CLIP_FRAMES]) for n in frames)
    write_coco(file := video.with_suffix(".json"), CLASSES, pictures, "Truth")
    trocar(project, "import", file)


def trained(folder: Path) -> Path:
    """The model takes ten steps, so it finds the most boxes that a model may, which is the most work to score."""
    project, (video, truth) = folder / "trained", film(folder, CLIP_FRAMES / FPS / 60)
    trocar(project, "add", video)
    box(project, video, truth, TRAINING_FRAMES)
    trocar(project, "train", "--steps", 10, "--pool", 0)
    return project


def with_held_out(base: Path, frames: int) -> Path:
    project = shutil.copytree(base, base.with_name(str(frames)))
    video, truth = film(base.parent, (frames * STEP + CLIP_FRAMES) / FPS / 60, seed=1)
    trocar(project, "add", video, "--test")
    box(project, video, truth, frames)
    labels = json.loads(video.with_suffix(".json").read_text())
    names = {image["id"]: image["file_name"] for image in labels["images"]}
    results = [
        {"image_id": names[each["image_id"]], "category_id": each["category_id"], "score": 0.9 / (1 + miss)}
        | {"bbox": [each["bbox"][0] + 15 * miss, *each["bbox"][1:]]}
        for each in labels["annotations"]
        for miss in range(10)
    ]
    (project / "results.json").write_text(json.dumps(results))
    return project


def runs(project: Path) -> Iterator[tuple[str, Run]]:
    for subject, arguments in (("a model", ()), ("a file", ("--predictions", project / "results.json"))):
        copy = shutil.copytree(project, Path(tempfile.mkdtemp(dir=project.parent), "project"))
        trocar(copy, "status")  # upgrades the store
        for turn in ("first", "again"):
            yield f"{subject}, {turn}", trocar(copy, "evaluate", *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--frames", type=int, nargs="+", default=[150, 600])
    given = parser.parse_args()
    earlier = {"PYTHONPATH": str(given.against.resolve())} if given.against else {}
    with tempfile.TemporaryDirectory() as folder:
        with patch.dict(os.environ, earlier):
            base = trained(Path(folder))
            projects = {frames: with_held_out(base, frames) for frames in given.frames}
        for frames, project in projects.items():
            with patch.dict(os.environ, earlier):
                before = dict(runs(project)) if earlier else {}
            for name, run in runs(project):
                figures = {"frames": frames, "of": name, "cpu_s": run.cpu_seconds, "mb": run.megabytes}
                if name in before:
                    figures |= {"earlier_cpu_s": before[name].cpu_seconds, "earlier_mb": before[name].megabytes}
                print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
