import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.workflows.annotation.child import Step
from trocar.workflows.annotation.forecast import Forecast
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


def test_one_bar_runs_through_every_stage_and_ends_with_no_time_left():
    forecast, outlooks = Forecast(), []
    stages = ["Fingerprinting videos", "Computing features", "Training the teacher", "Computing features"]
    steps = [Step(name, done, 10) for name in [*stages, "Training the student"] for done in range(10)]
    for second, step in enumerate([*steps, Step("Detecting on held-out frames", 0, 1)]):
        forecast.update(step, second)
        outlooks.append(forecast.outlook)
    shares = [each.share for each in outlooks]
    assert (shares == sorted(shares), shares[0], shares[-1] > 0.95) == (True, 0, True)
    assert outlooks[12].seconds_left is None
    assert outlooks[18].seconds_left > 10 > outlooks[-1].seconds_left
