"""Jaw tips on a clip that the model never saw, from 20 labelled frames of each other clip, and what they cost in speed.

    python benchmarks/keypoints.py CLIPS KEYPOINTS DIR [--held-out clip1] [--recipe accurate] [--steps 900]

CLIPS is as for `tracking.py`, and KEYPOINTS has COCO keypoints for each, such as `clip2.json`. An instrument that is
missed counts as infinitely far off. Both paths of the tip, midway between the jaws, are over the labelled frames.
"""

import argparse
import json
import timeit
from pathlib import Path
from typing import get_args

import numpy as np
from held_out_operations import keep_to_the_cpu_schedule

from trocar import Project
from trocar.cli.terminal import progress
from trocar.core.arrays import Bools, Floats
from trocar.core.boxes import Boxes, box_iou
from trocar.core.choices import Recipe
from trocar.core.detector import SCORING_FLOOR
from trocar.formats.reading import read_labels
from trocar.media.names import frame_of
from trocar.models.export import write_graph
from trocar.models.student import create_student
from trocar.runtime.exported import load_exported
from trocar.runtime.model import Model

CLIPS, LABELLED = ("clip1", "clip2", "clip3"), 20
NEAR_IOU, NEAR_PIXELS = 0.3, 20


def some_frames(labels: Path, out: Path) -> Path:
    coco = json.loads(labels.read_text(encoding="utf-8"))
    images = [coco["images"][row] for row in np.linspace(0, len(coco["images"]) - 1, LABELLED).round().astype(int)]
    ids = {image["id"] for image in images}
    annotations = [each for each in coco["annotations"] if each["image_id"] in ids]
    out.write_text(json.dumps(coco | {"images": images, "annotations": annotations}), encoding="utf-8")
    return out


def matched_tips(truth: Boxes, found: Boxes, tips: Bools) -> tuple[Floats, Floats]:
    """Instruments × tips × 2, from left to right. Each true instrument takes the best detection near it."""
    truth = truth[np.argsort(truth.xyxy[:, 0])]
    near = box_iou(truth.xyxy, found.xyxy) > NEAR_IOU
    guesses = [found.keypoints[row.argmax(), tips, :2] if row.any() else np.full((2, 2), np.nan) for row in near]
    return truth.keypoints[:, tips, :2], np.array(guesses)


def scored(project: Project, clip: Path, labels: Path, track: bool) -> dict[str, float]:
    [labelled] = read_labels([labels])
    truths = {frame_of(str(each.target))[1]: each.boxes for each in labelled.pictures}
    frames = (each for each in project.detect(clip, track=track) if each.frame in truths)
    pairs = [matched_tips(truths[each.frame], each.boxes, labelled.keypoints.tips) for each in frames]
    true, found = np.array(pairs).swapaxes(0, 1)
    errors = np.nan_to_num(np.linalg.norm(found - true, axis=-1), nan=np.inf)
    steps = [np.linalg.norm(np.diff(each.mean(axis=2), axis=0), axis=-1) for each in (true, found)]
    return {
        "median_px": round(np.median(errors), 1),
        "within_20_px": round(np.mean(errors <= NEAR_PIXELS), 3),
        "missed": round(np.isinf(errors).mean(), 3),
        "path_ratio": round(np.nansum(steps[1]) / steps[0].sum(), 3),
    }


def speed_kept(model: Model, folder: Path) -> float:
    """Frames a second with points, over those of the same network without, from a picture to its detections."""
    shape, picture, seconds = model.card.architecture, np.zeros((576, 720, 3), np.uint8), []
    for card in (model.card.model_copy(update={"keypoints": {}}), model.card):
        schema = Model(card, model.detect).keypoints
        student = create_student(shape.backbone, 1, shape.long_side, shape.stride, shape.boxes, True, schema)
        write_graph(student.eval(), folder / "model.onnx", {})
        predict = load_exported(folder / "model.onnx", card)
        seconds.append(min(timeit.repeat(lambda: predict([picture], SCORING_FLOOR), number=20, repeat=15)))  # noqa: B023
    return round(seconds[0] / seconds[1], 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("clips", "keypoints", "dir"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--held-out", nargs="+", choices=CLIPS, default=CLIPS)
    parser.add_argument("--recipe", choices=get_args(Recipe), default="default")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--speed", action="store_true", help="also time the model with and without its points")
    parser.add_argument("--cpu-schedule", action="store_true", help=keep_to_the_cpu_schedule.__doc__)
    options = parser.parse_args()
    if options.cpu_schedule:
        keep_to_the_cpu_schedule()
    for held_out in options.held_out:
        project = Project(options.dir / f"{held_out}-{options.recipe}-{options.seed}", progress)
        if not project.status().models:
            for clip in (name for name in CLIPS if name != held_out):
                project.add(options.clips / clip / f"{clip}.avi")
                project.import_labels(some_frames(options.keypoints / f"{clip}.json", project.folder / f"{clip}.json"))
            project.train(recipe=options.recipe, seed=options.seed, steps=options.steps)
        clip, labels = options.clips / held_out / f"{held_out}.avi", options.keypoints / f"{held_out}.json"
        figures = {kind: scored(project, clip, labels, kind == "tracked") for kind in ("detected", "tracked")}
        speed = {"speed_kept": speed_kept(project.model(), project.folder)} if options.speed else {}
        print(json.dumps({"held_out": held_out} | figures | speed), flush=True)


if __name__ == "__main__":
    main()
