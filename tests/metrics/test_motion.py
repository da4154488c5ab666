import math

import numpy as np
import pytest

from trocar.metrics.activity import Activity, Visit
from trocar.metrics.motion import Motion
from trocar.metrics.smoothness import log_dimensionless_jerk, spectral_arc_length

RATES = pytest.mark.parametrize("fps", [6.25, 25, 60])


def moving(place, seconds=20, fps=25, jitter=0.0, start=0):
    """`place` gives a complex number for each time."""
    times = start + np.arange(round(seconds * fps) + 1) / fps
    points = np.column_stack([place(times).real, place(times).imag])
    return Motion.of(times, points + np.random.default_rng(0).normal(0, jitter, points.shape), 0 * points)


def circle(times):
    return 0.4 + 0.3j + 0.15 * np.exp(2j * np.pi * times / 4)


def still(times):
    return 0.4 + 0.3j + 0 * times


def stop_and_go(times):
    """Two seconds of each."""
    return 0.1 + 0.3j + 0.1 * (times // 4 + (1 - np.cos(np.pi * np.minimum(times % 4 / 2, 1))) / 2)


def visit(name, side, start, end, place=still):
    return Visit(name, side, start, end, moving(place, end - start, start=start))


@RATES
@pytest.mark.parametrize("jitter", [0, 0.002])
def test_a_circle_has_its_length_speed_and_area_at_any_frame_rate(fps, jitter):
    [each] = Activity.of([Visit("hook", "left", 0, 20, moving(circle, fps=fps, jitter=jitter))]).instruments
    assert (each.path_length, each.mean_speed) == pytest.approx((1.5 * np.pi, 1.5 * np.pi / 20), rel=0.01)
    assert (each.idle_share, each.working_area) == pytest.approx((0, np.pi * 0.15**2), rel=0.03)


@RATES
def test_a_still_instrument_has_no_path_however_it_jitters(fps):
    motion = moving(still, 120, fps, jitter=0.003)
    assert (motion.path_length, motion.idle_share, motion.movements) == (0, 1, [])


@RATES
def test_pauses_are_idle_and_divide_the_movements(fps):
    motion = moving(stop_and_go, fps=fps)
    assert motion.path_length == pytest.approx(0.5, rel=0.02)
    assert motion.idle_share == pytest.approx(0.5 + math.asin(0.04 / (np.pi / 40)) / np.pi, abs=0.02)
    assert len(motion.movements) == 5
    np.testing.assert_allclose(motion.movements[1:], moving(stop_and_go).movements[1:], rtol=0.05)


def test_creeping_is_idle_and_still_gets_somewhere():
    motion = moving(lambda times: 0.1 + 0.3j + 0.01 * times)
    assert (motion.path_length, motion.idle_share) == pytest.approx((0.2, 1))


@RATES
def test_creeping_there_and_back_has_its_path(fps):
    motion = moving(lambda times: 0.1 + 0.3j + 0.05 * np.cos(2 * np.pi * times / 20), fps=fps, jitter=0.002)
    assert (motion.path_length, motion.idle_share) == pytest.approx((0.2, 1), rel=0.08)


def test_what_the_camera_does_is_no_path_and_no_area():
    times = np.arange(250) / 25
    drift = np.column_stack([0.1 * np.sin(times), 0.02 * times])
    motion = Motion.of(times, 0.3 + drift, drift)
    assert motion.path_length == 0
    assert np.ptp(motion.places, axis=0).max() < 1e-5


def test_smoothness_has_the_published_values_of_a_gaussian_and_falls_with_hesitation():
    times = np.arange(-1, 1, 0.01)
    speeds = np.exp(-5 * times**2)
    assert spectral_arc_length(speeds, 0.01) == pytest.approx(-1.41403, abs=1e-5)
    assert log_dimensionless_jerk(speeds, 0.01) == pytest.approx(-5.81636, abs=1e-5)
    for measure in (spectral_arc_length, log_dimensionless_jerk):
        assert measure(speeds * (1 + 0.5 * np.sin(15 * times)), 0.01) < measure(speeds, 0.01) - 0.3


def test_nothing_is_smoother_than_a_minimum_jerk_movement():
    times = np.linspace(0, 1, 2000)
    smoothest = log_dimensionless_jerk(times**2 * (1 - times) ** 2, times[1])
    assert log_dimensionless_jerk(np.ones(20), 0.04) == pytest.approx(smoothest, abs=0.01)


def test_times_in_view_and_changes():
    left = [visit("grasper", "left", 0, 10), visit("grasper", "left", 8, 12), visit("grasper", "left", 30, 32)]
    right = [visit("hook", "right", 2, 6), visit("hook", "right", 7, 8), visit("clipper", "right", 11, 20)]
    activity = Activity.of([*right, *left, visit("hook", "right", 15, 16)])
    in_view = {(each.name, each.side): each.seconds_in_view for each in activity.instruments}
    assert in_view == {("clipper", "right"): 9, ("grasper", "left"): 14, ("hook", "right"): 6}
    assert (activity.seconds_with_any, activity.seconds_with_two, activity.instrument_changes) == (22, 9, 1)


@pytest.mark.parametrize("names", [("hook", "clipper"), ("clipper", "hook")])
def test_coming_back_is_no_change_whoever_else_left_at_once(names):
    together = [visit(name, "right", 0, 2) for name in names]
    assert Activity.of([*together, visit("hook", "right", 3, 4)]).instrument_changes == 0


def test_a_slow_movement_is_as_smooth_as_a_quick_one_of_its_shape():
    def jerk(reach):
        def hesitant(times):
            share = np.clip((times - 1) / 4, 0, 1)
            return (
                reach * (share - np.sin(2 * np.pi * share) / (4 * np.pi) - np.sin(4 * np.pi * share) / (8 * np.pi)) + 0j
            )

        [movement] = moving(hesitant, 6).movements
        return movement.log_dimensionless_jerk

    assert jerk(0.2) == pytest.approx(jerk(0.8), abs=0.3)
    assert jerk(0.2) < -6


def test_hands_that_move_together_or_take_turns():
    def correlation(right):
        hands = [visit("a", "left", 0, 16, stop_and_go), visit("b", "right", 0, 16, right)]
        return Activity.of(hands).bimanual_correlation

    assert correlation(stop_and_go) == pytest.approx(1)
    assert correlation(lambda times: stop_and_go(times + 2)) < -0.4
    assert math.isnan(correlation(still))


def test_nothing_in_view_and_nothing_measured():
    assert Activity.of([]).instruments == []
    [each] = Activity.of([Visit("hook", "left", 0, 1, None)]).instruments
    assert each.seconds_in_view == 1
    assert np.isnan([each.path_length, each.mean_speed, each.idle_share, each.spectral_arc_length]).all()
