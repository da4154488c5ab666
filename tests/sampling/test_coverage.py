import numpy as np

from trocar.sampling.candidates import Candidates
from trocar.sampling.coverage import Instances, choose

COUNT = 30


def picks(count, boxed=(), weights=1.0, embeddings=None):
    """Among frames of one moment, so that only embeddings and weights tell them apart."""
    rows = np.arange(COUNT)
    candidates = Candidates(0 * rows, rows, np.zeros(COUNT), np.isin(rows, boxed))
    sightings = Instances(rows, 0 * rows, np.full(COUNT, weights), embeddings)
    return choose(candidates, sightings, count, lambda _: True).rows.tolist()


def three_poses():
    return np.repeat(np.eye(3), 10, axis=0)


def test_each_look_gets_a_frame_before_any_gets_two():
    assert [row // 10 for row in picks(3, embeddings=three_poses())] == [0, 1, 2]


def test_a_look_that_is_boxed_already_is_passed_over():
    assert [row // 10 for row in picks(2, boxed=[14], embeddings=three_poses())] == [0, 2]


def test_the_doubted_look_comes_first():
    assert picks(1, weights=np.repeat([1, 1, 3], 10), embeddings=three_poses())[0] // 10 == 2


def test_duplicates_of_a_boxed_frame_are_worth_nothing():
    assert picks(5, boxed=[0]) == []
