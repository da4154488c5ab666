"""How well one boxed frame a second yields the frames between, on densely boxed video.

    python benchmarks/propagation.py DATA

DATA has a folder for each clip, with a video and MOT ground truth. The figures are means over the true boxes between
boxed frames, and those of a frame that is left unknown score 0. Linear interpolation is given the track numbers and
propagation is not. The constants of propagation were chosen on clip1 and on the synthetic scene.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from trocar import Project
from trocar.cli.terminal import progress
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.tags import UNKNOWN
from trocar.metrics.stability import mean_iou
from trocar.project.frames import LabelledFrame, boxed_by_split
from trocar.project.store import Store
from trocar.training.pseudo_labels.propagation import propagate


def read_clip(folder: Path) -> list[LabelledFrame]:
    with TemporaryDirectory() as scratch:
        project = Project(scratch)
        project.add(folder)
        project.import_labels(folder / "gt" / "gt.txt")
        with Store(project.folder).reading() as db:
            return boxed_by_split(db)["train"]


def interpolate(first: Boxes, last: Boxes, share: float) -> Boxes:
    _, a, b = np.intersect1d(first.tracks, last.tracks, return_indices=True)
    return replace(first[a], xyxy=(1 - share) * first.xyxy[a] + share * last.xyxy[b])


def shown(known: FrameLabels, boxed: bool) -> FrameLabels:
    if boxed:
        return replace(known, boxes=Boxes.of(known.boxes.xyxy, known.boxes.labels, ignore=known.boxes.ignore))
    return FrameLabels(Boxes.of(), np.zeros_like(known.boxed), np.full_like(known.tags, UNKNOWN))


def measure(truth: list[LabelledFrame]) -> list[dict[str, float]]:
    """For each object between two boxed frames, the scores of its frame."""
    step = round(truth[0].source.fps)
    pool = [replace(each, known=shown(each.known, place % step == 0)) for place, each in enumerate(truth)]
    carried, scores = propagate(pool, progress), []
    for start in range(0, len(truth) - step, step):
        first, last = truth[start].known.boxes, truth[start + step].known.boxes
        for place in range(start + 1, start + step):
            boxes, known = truth[place].known.boxes, carried.get(pool[place], pool[place].known)
            linear = mean_iou(boxes, interpolate(first, last, (place - start) / step))
            ours, unknown = mean_iou(boxes, known.boxes), not known.boxed.all()
            scores += [{"linear": linear, "carried": 0 if unknown else ours, "unknown": unknown}] * len(boxes.objects)
    return scores


def report(clip: str, scores: list[dict[str, float]]) -> None:
    means = {name: round(fmean(box[name] for box in scores), 3) for name in scores[0]}
    print(json.dumps({"clip": clip, "boxes": len(scores)} | means))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    overall = []
    for folder in sorted(parser.parse_args().data.glob("*/gt")):
        scores = measure(read_clip(folder.parent))
        report(folder.parent.name, scores)
        overall += scores
    report("all", overall)


if __name__ == "__main__":
    main()
