import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.workflows.annotation.merging import Version, lanes_disagree, merge_frames

PLACES = {"a": [0, 0, 10, 10], "b": [20, 0, 30, 10], "c": [40, 0, 50, 10]}


def version(text):
    """`accepted a0 b1?`: a state, then each box's place and class, with a question mark for a proposal."""
    state, *boxes = text.split()
    scores = [0.5 if "?" in box else 1 for box in boxes]
    return Version(state, Boxes.of([PLACES[box[0]] for box in boxes], [int(box[1]) for box in boxes], scores))


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("waiting", "begun a0 b1?", "waiting", "begun a0 b1?"),
        ("waiting", "accepted a0", "accepted a0", "accepted a0"),
        ("waiting", "accepted a0", "accepted b1", "accepted a0 b1"),
        ("waiting", "begun a0 c1?", "accepted b1", "accepted a0 b1"),
        ("waiting", "accepted a0", "begun b1 c0?", "accepted a0 b1"),
        ("accepted a0 b1", "accepted c0 b1", "accepted a0", "accepted c0"),
        ("waiting", "skipped", "skipped", "skipped"),
        ("waiting", "accepted a0", "accepted b0", None),
        ("waiting", "accepted a0", "accepted a1", None),
        ("waiting", "accepted", "accepted a1", None),
        ("waiting", "begun a0", "accepted", None),
        ("waiting", "accepted a0", "skipped", None),
        ("waiting", "passed", "accepted a0", None),
        ("accepted a0", "skipped a0", "accepted b0", None),
        ("accepted a0", "accepted b0", "begun a0", None),
    ],
)
def test_frames_merge_by_class_and_only_a_disagreement_needs_a_winner(base, mine, theirs, merged):
    base, mine, theirs = map(version, (base, mine, theirs))
    assert merge_frames(base, mine, theirs, 2, None) == (merged and version(merged))
    if merged is None:
        assert merge_frames(base, mine, theirs, 2, "mine").boxes == mine.boxes
        assert merge_frames(base, mine, theirs, 2, "theirs").boxes == theirs.boxes


@pytest.mark.parametrize(
    ("before", "after", "stored", "disagree"),
    [
        ("........", "..###...", ".....###", False),
        ("..###...", ".####...", "..######", False),
        ("..###...", "..####..", "..#####.", False),
        ("..###...", "........", "........", False),
        ("..###...", "..##....", "..#####.", True),
        ("..###...", "..####..", "........", True),
        ("..###...", "........", ".####...", True),
    ],
)
def test_intervals_clash_only_where_both_changed_the_same_part(before, after, stored, disagree):
    assert lanes_disagree(*(np.array([*lane]) == "#" for lane in (before, after, stored))) == disagree
