import numpy as np
import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.metrics.usage import Usage


def hooks(*lefts, first_track=1):
    return Boxes.of([[x, 0, x + 50, 50] for x in lefts], tracks=first_track + np.arange(len(lefts)))


def measured(frames):
    usage = Usage(["hook", "bag"], Size(800, 600), 10)
    for time, boxes in frames:
        usage.add(boxes, time)
    return usage


def spans(usage):
    return [(round(each.start, 6), round(each.end, 6)) for each in usage.instruments["hook"].stretches]


def test_time_in_view_counts_once_however_many_are_there():
    usage = measured((n / 10, hooks() if 10 <= n < 15 else hooks(0, 300)) for n in range(20))
    assert spans(usage) == [(0, 1), (1.5, 2)]
    assert (usage.seconds_seen, usage.instruments["hook"].seconds) == pytest.approx((2, 1.5))
    assert (usage.instruments["hook"].tracks, usage.instruments["bag"].seconds) == ({1, 2}, 0)


def test_a_frame_lasts_until_the_next_but_does_not_bridge_a_long_gap():
    usage = measured((time, hooks(0)) for time in (5, 5.1, 5.6, 6.6, 60, 61))
    assert spans(usage) == [(5, 7.6), (60, 62)]
    assert usage.seconds_seen == pytest.approx(4.6)


def test_a_path_adds_up_movement_but_not_jitter_or_the_leap_to_another_track():
    def path(frames):
        return measured((n / 10, boxes) for n, boxes in enumerate(frames)).instruments["hook"].path

    assert path(hooks(x, 2 * x) for x in [*range(100), *range(100, -1, -1)]) == pytest.approx(600)
    assert path(hooks(n % 2 * 3) for n in range(500)) == 0
    assert path([hooks(0), hooks(500, first_track=2)]) == 0
