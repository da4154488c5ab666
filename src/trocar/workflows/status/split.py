"""Which operations to propose for the held-out side."""

from collections.abc import Mapping

import numpy as np

from trocar.project.effort import Tally
from trocar.project.videos import Video
from trocar.workflows.videos.grouping import likely_operations

HELD_OUT_SHARE = 0.25
_MOST_PROPOSED = 5  # each needs labels that teach nothing, and the command should fit on a line


def propose_split(train: Mapping[Video, Tally]) -> list[str]:
    """About a quarter of the operations, or none if there is only one. Those that look like parts of one stay together.

    They are chosen greedily: first so that training keeps every class, then so that the held-out side has as many as
    it can, and then the latest to be added.
    """
    groups = likely_operations(list(train))
    boxed, tagged = (
        np.array([np.any([getattr(train[video], count) for video in group], axis=0) for group in groups])
        for count in ("class_boxes", "class_seconds")
    )
    has = np.hstack([boxed, boxed | tagged])  # groups × (classes with boxes, classes with any label)
    wanted = max(1, round(HELD_OUT_SHARE * len(groups)))
    held_out = np.zeros(len(groups), np.bool_)
    while held_out.sum() < min(_MOST_PROPOSED, len(groups) - 1):
        lost = (has & (has[~held_out].sum(axis=0) == 1)).sum(axis=1)
        gained = (has & ~has[held_out].any(axis=0)).sum(axis=1)
        best = max(np.flatnonzero(~held_out), key=lambda row: (-lost[row], gained[row], row))
        if held_out.any() and (lost[best] or (held_out.sum() >= wanted and not gained[best])):
            break
        held_out[best] = True
    return list(dict.fromkeys(video.operation for row in np.flatnonzero(held_out) for video in groups[row]))
