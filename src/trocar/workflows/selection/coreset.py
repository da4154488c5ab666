"""Coreset sampling over instruments: `coverage` goes by the tags, and `uncertainty` by a quick teacher as well."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.choices import DEFAULT_POOL
from trocar.core.errors import MediaError
from trocar.core.progress import Progress
from trocar.core.tags import PRESENT
from trocar.project.frames import LabelledFrame
from trocar.project.splits import Footage
from trocar.sampling import coverage, uniform
from trocar.sampling.candidates import Candidates, Picks
from trocar.sampling.clarity import LEAST_SHARE, detail
from trocar.sampling.coverage import UNSEEN, Instances
from trocar.training.pool import pool_by_video

logger = logging.getLogger(__name__)

_BOXED_FRAMES = 1000
_REFERENCE_FRAMES = 15


def choose_coreset(
    project: Path,
    parts: Sequence[Footage],
    candidates: Candidates,
    count: int,
    seed: int,
    ask: bool,
    progress: Progress,
) -> Picks:
    """Look only at training's bounded pool, and fill any shortfall evenly. With `ask`, the teacher looks too."""
    pool, rows = _pool(parts)
    if ask:
        logger.info(
            "Fitting a quick model, the teacher, to find the frames that it doubts. On a CPU, the first time takes "
            "minutes. `--strategy coverage` needs no model."
        )
        from trocar.workflows.selection.uncertainty import uncertain_instances

        instances = uncertain_instances(project, pool, parts[0].labels.classes, seed, progress)
    else:
        instances = _tagged_instances(pool)
    by_row = dict(zip(rows.tolist(), pool, strict=True))
    least = LEAST_SHARE * np.median([_detail(each) for each in pool[:: math.ceil(len(pool) / _REFERENCE_FRAMES)]])
    picks = coverage.choose(
        candidates, replace(instances, rows=rows[instances.rows]), count, lambda row: _detail(by_row[row]) >= least
    )
    if len(picks.rows) == count:
        return picks
    taken = candidates.boxed.copy()
    taken[picks.rows] = True
    rest = uniform.choose(replace(candidates, boxed=taken), count - len(picks.rows), np.random.default_rng(seed)).rows
    return Picks(np.concatenate([picks.rows, rest]), np.pad(picks.scores, (0, len(rest))))


def _pool(parts: Sequence[Footage]) -> tuple[list[LabelledFrame], Ints]:
    """The frames, and their rows among all frames. Of countless imported boxes, an even sample stands for all."""
    starts = np.cumsum([0, *(len(part.frames) for part in parts)])
    pool = {
        int(start + np.searchsorted(part.frames, each.frame)): each
        for part, start, video in zip(parts, starts, pool_by_video(parts, DEFAULT_POOL), strict=False)
        for each in video
    }
    boxed = [row for row, each in pool.items() if each.known.boxed.any()]
    rows = sorted(pool.keys() - boxed | {*boxed[:: 1 + len(boxed) // _BOXED_FRAMES]})
    return [pool[row] for row in rows], np.array(rows)


def _tagged_instances(pool: Sequence[LabelledFrame]) -> Instances:
    """Rows are places in the pool. Untagged frames weigh by their share, and a boxed frame stands for those near it."""
    tags = np.array([each.known.tags for each in pool]).reshape(len(pool), -1)
    rows, labels = np.nonzero(tags == PRESENT)
    untagged = np.array([not each.known.is_tagged for each in pool])
    unseen = np.flatnonzero(untagged | [each.known.boxed.any() for each in pool])
    weights = [np.ones(len(rows)), untagged[unseen] * untagged.mean() * max(1, len(set(labels)))]
    return Instances(np.concatenate([rows, unseen]), np.append(labels, [UNSEEN] * len(unseen)), np.concatenate(weights))


def _detail(frame: LabelledFrame) -> float:
    try:
        return detail(frame.source.picture(frame.frame))
    except MediaError:  # the strategies that decode nothing do not stop at a damaged frame either
        return 0
