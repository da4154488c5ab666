import numpy as np

from trocar.core.cost import boxing_seconds, tagging_seconds


def test_nothing_costs_nothing():
    assert boxing_seconds(np.array([]), np.array([], int)) == tagging_seconds(np.array([])) == 0


def test_a_box_costs_ten_seconds_and_an_empty_frame_one():
    assert boxing_seconds(np.array([0.0, 5, 9]), np.array([2, 0, 1])) == 31


def test_dense_labels_are_charged_once_a_second():
    times = np.arange(100) * 0.04
    assert tagging_seconds(times) == 4
    assert boxing_seconds(times, np.where(np.arange(100) == 30, 3, 1)) == 60
