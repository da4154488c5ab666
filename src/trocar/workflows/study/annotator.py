"""A simulated annotator, who knows every label and reveals only those that are paid for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.cost import boxing_seconds, tagging_seconds
from trocar.core.progress import Progress
from trocar.core.tags import intervals_from_tags
from trocar.project.splits import Footage
from trocar.workflows.selection.select import Budget, choose
from trocar.workflows.study.design import Allowance, Sampler


def frames_to_box(
    project: Path,
    truth: Sequence[Footage],
    sampler: Sampler,
    allowance: Allowance,
    tags: bool,
    seed: int,
    progress: Progress,
) -> list[Ints]:
    """Per video. Only frames that have boxes can be asked for, and the strategy sees those of earlier rounds alone."""
    if allowance.unit == "sequences":
        operations = _whole_operations(truth, int(allowance.amount), seed)
        return [_boxed(part).frames[: None if part.video.operation in operations else 0] for part in truth]
    boxed = [_boxed(part) for part in truth if part.labels.boxes]
    chosen: dict[str, list[int]] = {part.video.name: [] for part in truth}
    for turn, budget in enumerate(_shares(allowance, boxed, sampler.rounds)):
        seen = [reveal(part, np.array(sorted(chosen[part.video.name]), np.int64), tags) for part in boxed]
        taken = [part.labels.is_boxed(part.frames) for part in seen]
        strategy = "coverage" if sampler.strategy == "uncertainty" and not turn else sampler.strategy
        for video, frame, _ in choose(project, seen, taken, budget, strategy, seed, progress):
            chosen[video].append(frame)
    return [np.array(sorted(frames), np.int64) for frames in chosen.values()]


def reveal(truth: Footage, frames: Ints, tags: bool) -> Footage:
    """The footage with the boxes of these frames only and, if wanted, tags on the others."""
    others = np.setdiff1d(truth.frames, frames) if tags else frames[:0]
    table = np.array([known.tags for known in truth.labels.frame_labels(others)], np.int8)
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


def _shares(allowance: Allowance, truth: Sequence[Footage], rounds: int) -> list[Budget]:
    """One round keeps a fraction as it is, for the published rule of `uniform`. Minutes go at the set's own rate."""
    if allowance.unit == "frames":
        count = int(allowance.amount)
    elif allowance.unit == "minutes":
        count = Budget(minutes=allowance.amount).count(truth)
    elif rounds == 1:
        return [Budget(fraction=allowance.amount)]
    else:
        count = Budget(fraction=allowance.amount).count(truth)
    return [Budget(frames=len(range(turn, count, rounds))) for turn in range(min(rounds, count))]


def _boxed(part: Footage) -> Footage:
    rows = part.labels.is_boxed(part.frames)
    return replace(part, frames=part.frames[rows], times=part.times[rows])


def _whole_operations(truth: Sequence[Footage], count: int, seed: int) -> list[str]:
    """With one seed, each budget holds the smaller ones."""
    operations = sorted({part.video.operation for part in truth if part.labels.boxes})
    return [operations[row] for row in np.random.default_rng(seed).permutation(len(operations))[:count]]
