"""The bounded set of examples that learning works on."""

from collections.abc import Sequence

import numpy as np

from trocar.project.splits import Footage
from trocar.sampling.pool import candidate_pool
from trocar.workflows.examples import Example, examples


def pool_by_video(parts: Sequence[Footage], cap: int) -> list[list[Example]]:
    """For each of one or more videos, its boxed frames and its share of at most `cap` others."""
    videos = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
    rows = candidate_pool(
        videos,
        times=np.concatenate([part.times for part in parts]),
        boxed=np.concatenate([part.labels.is_boxed(part.frames) for part in parts]),
        tagged=np.concatenate([part.labels.is_tagged(part.frames) for part in parts]),
        cap=cap,
    )
    frames = np.concatenate([part.frames for part in parts])[rows]
    return [examples(part, frames[videos[rows] == number]) for number, part in enumerate(parts)]
