"""Accuracy on real operations that the model never saw, for a budget of boxed frames, through the Python API.

    python benchmarks/held_out_operations.py DATA DIR [--frames 100] [--no-tags] [--wrong-tags 0.1] [--fold a]

DATA is m2cai16-tool-locations (github.com/ajin12/tooldetection), with its JPEGImages and Annotations folders.
The project in DIR sees only the boxes of the frames that `select` asks for, and tags derived from the rest.
Run again with the same DIR, it carries on where it stopped.
"""

import argparse
import json
import time
from pathlib import Path
from typing import get_args

import numpy as np

from trocar import Project
from trocar.cli.terminal import progress
from trocar.core.arrays import Bools, Ints
from trocar.core.choices import DEFAULT_FPS, Recipe, Strategy
from trocar.formats.reading import read_labels
from trocar.media.names import frame_of
from trocar.sampling.runs import find_runs

CLASSES = ("Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "SpecimenBag")
SPLIT = ("v03", "v04", "v05", "v06", "v08"), ("v02", "v10")
FOLDS = {"a": (("v03", "v06", "v08"), ("v04", "v05")), "b": (("v04", "v05", "v06", "v08"), ("v03",))}
ROUNDS = 4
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


def prepare(project: Project, options: argparse.Namespace) -> None:
    data, (pool, test), rng = options.data, FOLDS.get(options.fold, SPLIT), np.random.default_rng(options.seed)
    annotations = {video: sorted((data / "Annotations").glob(f"{video}_*.xml")) for video in pool + test}
    for video, files in annotations.items():
        project.add(*(data / "JPEGImages" / f"{file.stem}.jpg" for file in files), test=video in test)
    for video in pool if options.tags else ():
        frames, tags = true_tags(annotations[video])
        given = spoiled(frames, tags, options.wrong_tags, rng)
        project.import_labels(write_tags(project.folder / f"{video}-tool.txt", frames, given))
    for turn in range(ROUNDS):
        strategy = "coverage" if options.strategy == "uncertainty" and not turn else options.strategy
        queue = project.select(frames=len(range(turn, options.frames, ROUNDS)), strategy=strategy)
        project.import_labels(*(data / "Annotations" / f"{video}_{frame:06d}.xml" for video, frame, _ in queue))
    project.import_labels(*(file for video in test for file in annotations[video]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--tags", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--wrong-tags", type=float, default=0, metavar="SHARE", help=spoiled.__doc__)
    parser.add_argument("--fold", choices=FOLDS, help="score some of the training operations, as when tuning")
    parser.add_argument("--strategy", choices=get_args(Strategy), default="auto")
    parser.add_argument("--recipe", choices=get_args(Recipe), default="default")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    project = Project(options.folder, progress)
    if not project.status().test.boxed_frames:
        prepare(project, options)
    start = time.perf_counter()
    project.train(options.recipe, seed=options.seed, steps=options.steps)
    cost = {
        "training_seconds": round(time.perf_counter() - start),
        "annotation_minutes": project.status().train.minutes,
    }
    print(json.dumps(project.evaluate().scores.to_json() | cost, indent=2))


if __name__ == "__main__":
    main()
