"""`select`: active learning, which chooses the frames that are worth an expert's boxes."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from trocar.core.arrays import Bools, Floats
from trocar.core.choices import Split, Strategy
from trocar.core.cost import SECONDS_PER_BOX, SECONDS_PER_GLANCE
from trocar.core.errors import ProjectError
from trocar.core.parallel import is_distributed, parallel_map
from trocar.core.progress import Progress, silent
from trocar.media.source import Source
from trocar.project.cache import CachedArray
from trocar.project.queue import QueuedFrame, is_taken, read_queue, replace_queue
from trocar.project.splits import Footage, footage
from trocar.project.store import Store, Transaction
from trocar.project.videos import find_operation, list_videos
from trocar.sampling import balanced, frame_diff, hybrid, random, uniform
from trocar.sampling.candidates import Candidates

logger = logging.getLogger(__name__)

_MODULES = {"auto": balanced, "uniform": uniform, "frame-diff": frame_diff, "random": random, "hybrid": hybrid}
_USUAL_BOXES_PER_FRAME = 1.5
_SLACK = 1.1


@dataclass(frozen=True)
class Budget:
    """Exactly one of: a number of frames, a fraction of all frames, or minutes of boxing."""

    frames: int | None = None
    fraction: float | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        given = [amount for amount in (self.frames, self.fraction, self.minutes) if amount is not None]
        if len(given) != 1:
            raise ProjectError("Say how much to select with one of --frames, --fraction and --minutes.")
        if not 0 < given[0] < math.inf:
            raise ProjectError(f"The amount to select must be above 0, not {given[0]:g}.")
        if self.fraction is not None and self.fraction > 1:
            raise ProjectError(f"A fraction is at most 1, not {self.fraction:g}. For 10%, give 0.1.")

    def count(self, parts: Sequence[Footage]) -> int:
        frames = sum(len(part.frames) for part in parts)
        if self.fraction is not None:
            return max(1, round(self.fraction * frames))
        if self.minutes is not None:
            counts = [len(boxes.objects) for part in parts for boxes in part.labels.boxes.values()]
            seconds = np.maximum(np.array(counts or _USUAL_BOXES_PER_FRAME) * SECONDS_PER_BOX, SECONDS_PER_GLANCE)
            return max(1, int(min(60 * self.minutes / float(np.mean(seconds)), frames)))
        return self.frames or 0


def select(
    store: Store,
    budget: Budget,
    strategy: Strategy,
    split: Split,
    seed: int,
    progress: Progress,
    operations: Sequence[str] = (),
) -> list[QueuedFrame]:
    """Replace a split's queue, or only that of some operations, with unboxed frames.

    Those that someone has begun, passed on or skipped stay so.
    """
    if strategy not in get_args(Strategy):
        raise ProjectError(f"There is no strategy called {strategy}. Choose from {', '.join(get_args(Strategy))}.")
    if split == "test" and strategy not in ("auto", "uniform"):
        raise ProjectError("Held-out frames are drawn evenly, so that the score is fair. Leave --strategy out.")
    with store.surveying() as db:
        parts = _of_operations(db, list(footage(db, split)), operations, split)
        taken = [is_taken(db, part) for part in parts]
    if not parts:
        raise ProjectError(
            "Nothing is held out. Set an operation aside with `trocar hold-out NAME`."
            if split == "test"
            else "There are no training videos. Add some with `trocar add VIDEO...`."
        )

    if split == "test" and strategy == "auto":  # which keeps to a fraction, and must not go by their labels
        budget, strategy = Budget(frames=budget.count(parts)), "uniform"
    queue = choose(store.folder, parts, taken, budget, strategy, seed, progress)
    with store.writing() as db:
        chosen_from = {part.video.name for part in parts}
        others = [entry for entry in read_queue(db, split) if operations and entry.video not in chosen_from]
        replace_queue(db, split, others + queue)
    return queue


def _of_operations(db: Transaction, parts: list[Footage], names: Sequence[str], split: Split) -> list[Footage]:
    wanted = {find_operation(list_videos(db), name) for name in names}
    if elsewhere := wanted - {part.video.operation for part in parts}:
        raise ProjectError(
            f"{min(elsewhere)} is not held out. Leave --test out."
            if split == "test"
            else f"{min(elsewhere)} has no training frames. If it is held out, add --test to box frames for scoring."
        )
    return [part for part in parts if not wanted or part.video.operation in wanted]


def choose(
    project: Path,
    parts: Sequence[Footage],
    taken: Sequence[Bools],
    budget: Budget,
    strategy: Strategy,
    seed: int,
    progress: Progress,
) -> list[QueuedFrame]:
    """Pick among each video's frames that are not taken. Only the project's cache is touched."""
    if all(rows.all() for rows in taken):
        logger.warning("Every frame has boxes already.")
        return []
    fraction = budget.fraction if strategy == "uniform" else None  # only that keeps to the published rule
    lengths, operations = [len(part.frames) for part in parts], [part.video.operation for part in parts]
    needs_differences = strategy in ("frame-diff", "hybrid")
    candidates = Candidates(
        videos=np.repeat(np.arange(len(parts)), lengths),
        frames=np.concatenate([part.frames for part in parts]),
        times=np.concatenate([part.times for part in parts]),
        boxed=np.concatenate(taken),
        differences=_differences(project, parts, progress) if needs_differences else None,
        operations=np.repeat(np.unique(operations, return_inverse=True)[1], lengths),
        tags=np.concatenate([part.labels.tags(part.frames) for part in parts]) if strategy == "auto" else None,
    )
    count = budget.count(parts)
    if fraction:
        picks = uniform.every_nth(candidates, fraction)
        if len(picks.rows) > _SLACK * count + len(parts):
            logger.warning(
                "Every ⌊1/P⌋-th frame makes %d frames, not %d. `auto` keeps to the fraction.", len(picks.rows), count
            )
    else:
        if strategy in ("coverage", "uncertainty"):
            from trocar.workflows.selection.coreset import choose_coreset

            picks = choose_coreset(project, parts, candidates, count, seed, strategy == "uncertainty", progress)
        else:
            picks = _MODULES[strategy].choose(candidates, min(count, len(candidates)), np.random.default_rng(seed))
        if len(picks.rows) < count:
            logger.warning("Only %d frames are left without boxes.", len(picks.rows))

    return [
        QueuedFrame(parts[candidates.videos[row]].video.name, int(candidates.frames[row]), float(score))
        for row, score in zip(*picks, strict=True)
    ]


def _differences(project: Path, parts: Sequence[Footage], progress: Progress) -> Floats:
    """Each frame's difference from the one before, or NaN if that is not among this footage."""
    cache = {part: CachedArray.at(project, "frame-differences", part.pictures_key) for part in parts}
    missing = [part for part in parts if not cache[part].exists()]
    jobs = ((part.video.name, part.source) for part in missing)
    for part, sums in zip(
        missing, parallel_map(partial(_compare, silent if is_distributed() else progress), jobs), strict=True
    ):
        cache[part].save(sums)
    differences = []
    for part in parts:
        rows = np.searchsorted(part.source.frames, part.frames)
        differences.append(np.where(np.diff(rows, prepend=-1) == 1, cache[part].load()[rows], np.nan))
    return np.concatenate(differences)


def _compare(progress: Progress, job: tuple[str, Source]) -> Floats:
    name, source = job
    lumas = progress(source.lumas(), f"Comparing the frames of {name}", len(source.frames))
    sums = dict(frame_diff.differences(lumas))  # a damaged frame has no entry
    return np.array([sums.get(frame, np.nan) for frame in source.frames.tolist()])
