"""How many planted label errors does `audit` put in its top tenth of the frames?

    python benchmarks/audit.py DATA WORK [--seed N] [--videos v03 v04 ...]

DATA is m2cai16-tool-locations. On 5% of the frames one box is deleted, renamed or shifted, in equal parts. If cleanlab
is installed, its ObjectLab ranks the same predictions. It is AGPL, and Trocar does not use it.
"""

import argparse
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import trocar
from trocar.cli.terminal import progress
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.project.frames import LabelledFrame
from trocar.project.labels import class_names, write_boxes
from trocar.project.people import begin_edit
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.training.options import TrainOptions
from trocar.workflows.audit.audit import audit
from trocar.workflows.audit.predictions import predictions
from trocar.workflows.evaluation.detections import frames_to_score

KINDS = ("deleted", "renamed", "shifted")


def spoil(frame: LabelledFrame, kind: str, rng: np.random.Generator) -> Boxes:
    """A shift is by 30 to 60% of the box's width and height, along any direction."""
    boxes, classes = frame.known.boxes, len(frame.known.boxed)
    chosen = np.arange(len(boxes)) == rng.integers(len(boxes))
    if kind == "deleted":
        return boxes[~chosen]
    if kind == "renamed":
        return replace(boxes, labels=(boxes.labels + chosen * rng.integers(1, classes)) % classes)
    angle = rng.uniform(0, 2 * np.pi)
    shift = boxes.sides * chosen[:, None] * rng.uniform(0.3, 0.6) * (np.cos(angle), np.sin(angle))
    return replace(boxes, xyxy=boxes.xyxy + np.tile(shift, 2)).clipped(frame.video.size)


def plant(store: Store, seed: int) -> dict[FrameId, str]:
    rng, planted = np.random.default_rng(seed), {}
    with store.writing() as db:
        frames, revision = frames_to_score(list(footage(db, "train"))), begin_edit(db, "benchmark")
        for turn, row in enumerate(rng.choice(len(frames), round(0.05 * len(frames)), replace=False)):
            frame, kind = frames[row], KINDS[turn % len(KINDS)]
            write_boxes(db, revision, frame.video.id, {frame.frame: (spoil(frame, kind, rng), frame.known.boxed)})
            planted[FrameId(frame.video.name, frame.frame)] = kind
    return planted


def objectlab(found: dict[LabelledFrame, Boxes], classes: int, confident: float) -> list[FrameId]:
    """`get_label_quality_scores` calls this function, but does not pass on from which score a detection is trusted."""
    from cleanlab.object_detection.rank import _get_subtype_label_quality_scores

    labels = [{"bboxes": each.known.boxes.xyxy, "labels": each.known.boxes.labels} for each in found]
    tables = [
        [np.column_stack([b.xyxy, b.scores])[b.labels == label] for label in range(classes)] for b in found.values()
    ]
    keys = [FrameId(each.video.name, each.frame) for each in found]
    scores = _get_subtype_label_quality_scores(labels, tables, high_probability_threshold=confident)
    return [keys[row] for row in np.argsort(scores)]


def show(name: str, ranking: list[FrameId], planted: dict[FrameId, str], frames: int) -> None:
    top = list(dict.fromkeys(ranking))[: round(0.1 * frames)]
    caught, every = [planted[key] for key in top if key in planted], list(planted.values())
    kinds = ", ".join(f"{caught.count(kind)} of {every.count(kind)} {kind}" for kind in KINDS)
    print(f"{name}: {len(caught) / len(planted):.0%} in the top {len(top)} frames ({kinds})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="A new folder for the project.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--videos", nargs="+", default=["v03", "v04", "v05", "v06", "v08"])
    given = parser.parse_args()

    project, store = trocar.Project(given.work), Store(given.work)
    pictures = [file for name in given.videos for file in given.data.glob(f"JPEGImages/{name}_*[0-9].jpg")]
    project.add(*sorted(pictures))
    project.import_labels(*(given.data / "Annotations" / f"{file.stem}.xml" for file in sorted(pictures)))
    planted, start = plant(store, given.seed), time.monotonic()
    result = audit(store, "train", TrainOptions(), given.work / "audit.html", progress)
    print(f"The audit took {(time.monotonic() - start) / 60:.1f} minutes, {time.process_time() / 60:.1f} of CPU.")
    show("Trocar", [FrameId(each.video, each.frame) for each in result.suspects], planted, len(pictures))
    if find_spec("cleanlab"):
        with store.reading() as db:
            classes, train = class_names(db), list(footage(db, "train"))
        found = predictions(store.folder, classes, train, frames_to_score(train), "train", TrainOptions(), progress)
        for confident in (0.95, 0.5):  # its default, which the teacher hardly ever reaches, and one that suits it
            show(f"ObjectLab from {confident}", objectlab(found, len(classes), confident), planted, len(pictures))


if __name__ == "__main__":
    main()
