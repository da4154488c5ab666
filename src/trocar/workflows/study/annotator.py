"""A simulated annotator, who knows every label and reveals only those that are paid for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.choices import Strategy
from trocar.core.cost import boxing_seconds, tagging_seconds
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.tags import intervals_from_tags
from trocar.project.splits import Footage
from trocar.workflows.select import Budget, choose
from trocar.workflows.study.design import Allowance


def frames_to_box(
    project: Path, truth: Sequence[Footage], strategy: Strategy, allowance: Allowance, seed: int, progress: Progress
) -> list[Ints]:
    """Per video. Only frames that have boxes can be asked for, and the strategy sees none of them."""
    if allowance.unit == "sequences":
        chosen = _whole_operations(truth, int(allowance.amount), seed)
        return [_boxed(part).frames[: None if part.video.operation in chosen else 0] for part in truth]
    boxed = [_boxed(part) for part in truth if part.labels.boxes]
    if allowance.unit == "fraction":
        budget = Budget(fraction=allowance.amount)
    elif allowance.unit == "minutes":
        budget = Budget(frames=Budget(minutes=allowance.amount).count(boxed))
    else:
        budget = Budget(frames=int(allowance.amount))
    hidden = [reveal(part, part.frames[:0], tags=False) for part in boxed]
    untaken = [np.zeros(len(part.frames), np.bool_) for part in boxed]
    picks = choose(project, hidden, untaken, budget, strategy, seed, progress)
    return [np.array([frame for video, frame, _ in picks if video == part.video.name], np.int64) for part in truth]


def reveal(truth: Footage, frames: Ints, tags: bool) -> Footage:
    """The footage with the boxes of these frames only and, if wanted, tags on the others."""
    others = np.setdiff1d(truth.frames, frames) if tags else frames[:0]
    table = np.array([known.tags for known in truth.labels.knowledge(others)], np.int8)
    intervals = intervals_from_tags(others, table.reshape(len(others), truth.labels.classes))
    labels = replace(
        truth.labels.only(frames),
        intervals=intervals,
        confirmed={},
        rejected={},
        imported_frames=frames.tolist(),
        imported_intervals=intervals,
    )
    return replace(truth, labels=labels, logged_seconds=0)


def minutes_spent(parts: Sequence[Footage], tags: bool) -> float:
    """Each chosen frame is drawn afresh however near its neighbour, so each is charged as a second of its own."""
    counts = np.array([len(boxes.objects) for part in parts for boxes in part.labels.boxes.values()])
    seconds = boxing_seconds(np.arange(len(counts), dtype=np.float64), counts)
    if tags:
        seconds += sum(tagging_seconds(part.times[part.labels.is_tagged(part.frames)]) for part in parts)
    return round(seconds / 60, 2)


def _boxed(part: Footage) -> Footage:
    rows = part.labels.is_boxed(part.frames)
    return replace(part, frames=part.frames[rows], times=part.times[rows])


def _whole_operations(truth: Sequence[Footage], count: int, seed: int) -> list[str]:
    """With one seed, each budget holds the smaller ones."""
    operations = sorted({part.video.operation for part in truth if part.labels.boxes})
    if count > len(operations):
        raise ProjectError(
            f"A budget asks for {count} sequences, but only {len(operations)} with boxes are left to train on."
        )
    return [operations[row] for row in np.random.default_rng(seed).permutation(len(operations))[:count]]
