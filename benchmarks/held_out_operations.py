"""Accuracy on real operations that the model never saw, for a budget of boxed frames, through the Python API.

    python benchmarks/held_out_operations.py DATA DIR [--frames 100] [--recipe accurate] [--adapt 10] [--within]

DATA is m2cai16-tool-locations (github.com/ajin12/tooldetection), with its JPEGImages and Annotations folders.
The project in DIR sees only the boxes of the frames that `select` asks for, and tags derived from the rest.
Run again with the same DIR, it carries on where it stopped, or trains another seed or recipe on the same labels.
"""

import argparse
import json
import time
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import numpy as np

from trocar import Project, QueuedFrame
from trocar.cli.terminal import progress
from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes, box_iou
from trocar.core.choices import DEFAULT_FPS, DEFAULT_THRESHOLD, Recipe, Strategy
from trocar.core.detector import SCORING_FLOOR
from trocar.core.frames import FrameId
from trocar.core.tags import ABSENT, PRESENT
from trocar.formats.reading import read_labels
from trocar.media.names import frame_of
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.presence import score_presence
from trocar.metrics.scores import score
from trocar.models.device import Device
from trocar.sampling.runs import find_runs

CLASSES = ("Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "SpecimenBag")
SPLIT = ("v03", "v04", "v05", "v06", "v08"), ("v02", "v10")
FOLDS = {"a": (("v03", "v06", "v08"), ("v04", "v05")), "b": (("v04", "v05", "v06", "v08"), ("v03",))}
NEAR_IOU = 0.2
SHIFT = 2 * DEFAULT_FPS


def true_tags(annotations: list[Path]) -> tuple[Ints, Bools]:
    """A video's frames, and a table of frames × classes."""
    [labels] = read_labels(annotations)
    present = [{labels.classes[label] for label in picture.boxes.labels} for picture in labels.pictures]
    frames = np.array([frame_of(str(picture.target))[1] for picture in labels.pictures])
    return frames, np.array([[name in names for name in CLASSES] for names in present])


def spoiled(frames: Ints, tags: Bools, share: float, rng: np.random.Generator) -> Bools:
    """Of the intervals in which a tool is present, `share` go to another tool or move by two seconds, half each."""
    given = np.zeros_like(tags)
    for label, column in enumerate(tags.T):
        for start, length in zip(*find_runs(column), strict=True):
            first, last, luck = frames[start], frames[start + length - 1], rng.random()
            shift = rng.choice([-SHIFT, SHIFT]) if luck < share / 2 else 0
            name = (label + rng.integers(1, len(CLASSES))) % len(CLASSES) if share / 2 <= luck < share else label
            given[(frames >= first + shift) & (frames <= last + shift), name] |= column[start]
    return given


def write_tags(path: Path, frames: Ints, tags: Bools) -> Path:
    np.savetxt(path, np.column_stack([frames, tags]), "%d", "\t", header="\t".join(["Frame", *CLASSES]), comments="")
    return path


def annotations(data: Path, videos: Iterable[str]) -> list[Path]:
    return [file for video in videos for file in sorted((data / "Annotations").glob(f"{video}_*.xml"))]


def pictures(files: Iterable[Path]) -> list[Path]:
    return [file.parents[1] / "JPEGImages" / f"{file.stem}.jpg" for file in files]


def box(project: Project, data: Path, queue: list[QueuedFrame]) -> None:
    project.import_labels(*(data / "Annotations" / f"{video}_{frame:06d}.xml" for video, frame, _ in queue))


def prepare(project: Project, pool: list[Path], options: argparse.Namespace) -> None:
    project.add(*pictures(pool))
    rng = np.random.default_rng(options.seed)
    for video, files in groupby(pool, lambda file: file.name[:3]) if options.tags else ():
        frames, tags = true_tags(list(files))
        given = spoiled(frames, tags, options.wrong_tags, rng)
        project.import_labels(write_tags(project.folder / f"{video}-tool.txt", frames, given))
    for turn in range(options.rounds):
        strategy = "coverage" if options.strategy == "uncertainty" and not turn else options.strategy
        frames = len(range(turn, options.frames, options.rounds))
        box(project, options.data, project.select(frames=frames, strategy=strategy))


def scored(project: Project, files: list[Path]) -> dict[str, Any]:
    """The latest model's detections on these frames. A true box's match is the best one of its class near it."""
    [labels], frames, ious, sides = read_labels(files), [], [], []
    truths = {Path(str(each.target)).name: each.boxes.renamed(labels.classes, CLASSES) for each in labels.pictures}
    for each in project.detect(*pictures(files), min_score=SCORING_FLOOR):
        key, truth = FrameId(*frame_of(each.source)), truths[each.source]
        found = Boxes.of(each.boxes.xyxy, each.boxes.labels, each.boxes.scores).renamed(each.classes, CLASSES)
        frames.append(ScoredFrame(key, key.video, each.time, truth, np.ones(len(CLASSES), bool), found))
        for row, overlaps in enumerate(box_iou(truth.xyxy, found.xyxy) * (truth.labels[:, None] == found.labels)):
            for match in np.flatnonzero(overlaps > NEAR_IOU)[:1]:
                ious.append(overlaps[match])
                sides.append(np.sqrt(found.areas[match] / truth.areas[row]))
    scores = score(frames, CLASSES, DEFAULT_THRESHOLD, resamples=0)
    figures = {"map50": scores.map50, "map": scores.map, "median_iou": np.median(ious), "side_ratio": np.median(sides)}
    tags = np.array([np.where(np.isin(range(len(CLASSES)), each.truth.labels), PRESENT, ABSENT) for each in frames])
    figures["presence_map"] = score_presence(frames, tags, CLASSES, resamples=0).map
    return figures | {"ap50": {name: each.ap50 for name, each in scores.per_class.items()}}


def trained(project: Project, test: list[Path], **options: Any) -> dict[str, Any]:  # noqa: ANN401
    start = time.process_time()
    project.train(**options)
    cost = {"training_cpu_seconds": round(time.process_time() - start), "minutes": project.status().train.minutes}
    return scored(project, test) | cost


def keep_to_the_cpu_schedule() -> None:
    """On a GPU, train the models that a CPU would, only sooner."""
    Device.gigabytes = Device.loaders = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=1, help="of selecting and boxing")
    parser.add_argument("--tags", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--wrong-tags", type=float, default=0, metavar="SHARE", help=spoiled.__doc__)
    parser.add_argument("--fold", choices=FOLDS, help="score some of the training operations, as when tuning")
    parser.add_argument("--within", action="store_true", help="score every fifth frame of the training operations")
    parser.add_argument("--adapt", type=int, metavar="N", help="then box N frames of each scored operation, and adapt")
    parser.add_argument("--strategy", choices=get_args(Strategy), default="auto")
    parser.add_argument("--recipe", choices=get_args(Recipe), default="default")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-schedule", action="store_true", help=keep_to_the_cpu_schedule.__doc__)
    options = parser.parse_args()
    if options.cpu_schedule:
        keep_to_the_cpu_schedule()

    pool_videos, test_videos = FOLDS.get(options.fold, SPLIT)
    pool, test = annotations(options.data, pool_videos), annotations(options.data, test_videos)
    if options.within:
        pool, test = [file for row, file in enumerate(pool) if row % 5], pool[::5]
    project = Project(options.folder / "project", progress)
    if not project.status().train.boxed_frames:
        prepare(project, pool, options)
    print(json.dumps(trained(project, test, recipe=options.recipe, seed=options.seed, steps=options.steps)), flush=True)
    if options.adapt:
        earlier, project = project.status().models[-1].folder, Project(options.folder / "adapted", progress)
        if not project.status().videos:
            prepare(project, pool, options)
            project.add(*pictures(test))
            for video in test_videos:
                box(project, options.data, project.select(frames=options.adapt, operation=video))
        boxed = {f"{each.video}_{each.frame:06d}" for each in project.labels.boxes()}
        rest = [file for file in test if file.stem not in boxed]
        print(json.dumps({"adapted": trained(project, rest, from_=earlier, seed=options.seed)}))


if __name__ == "__main__":
    main()
