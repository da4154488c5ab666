"""Boxes as spot checks on the tags. Tags are given by the interval, so one wrong tag speaks for many."""

from collections.abc import Iterable

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.tags import UNKNOWN, Tags


def contradictions(given: Tags, boxed: Tags) -> Bools:
    """Frames × classes: the tag as `given` is not what the boxes show. `boxed` is unknown where there are none."""
    wrong: Bools = (given != UNKNOWN) & (boxed != UNKNOWN) & (given != boxed)
    return wrong


def discredited(given: Tags, boxed: Tags) -> Bools:
    """Frames × classes of one video: the tags that repeat a mistake which a boxed frame has shown up.

    Each mistake reaches both ways until one of its tags changes or other boxes settle it. Where one tool was taken for
    another, that is the misnamed interval and no more.
    """
    wrong, suspect = contradictions(given, boxed), np.zeros(given.shape, np.bool_)

    def extend(row: int, neighbours: Iterable[int]) -> None:
        classes = wrong[row]
        for near in neighbours:
            if (boxed[near, classes] != UNKNOWN).any() or (given[near, classes] == 1 - given[row, classes]).any():
                return
            suspect[near, classes] = given[near, classes] != UNKNOWN

    for row in np.flatnonzero(wrong.any(axis=1)).tolist():
        extend(row, reversed(range(row)))
        extend(row, range(row + 1, len(given)))
    return suspect
