import numpy as np

from trocar.core.arrays import Size
from trocar.core.keypoints import no_keypoints
from trocar.runtime.proposals import MAX_DETECTIONS, Proposals


def proposals(*rows):
    return Proposals(*(np.array(column, float) for column in zip(*rows, strict=True)), no_keypoints(len(rows)))


def test_no_proposals_give_no_detections():
    assert len(Proposals(np.zeros((0, 4)), np.zeros((0, 2)), no_keypoints(0)).detections(0)) == 0


def test_overlapping_proposals_become_one_box_between_them():
    found = proposals(((0, 0, 10, 10), [0.8]), ((2, 0, 12, 10), [0.8]), ((50, 0, 60, 10), [0.9])).detections(0.3)
    np.testing.assert_allclose(found.xyxy, [(50, 0, 60, 10), (1, 0, 11, 10)])
    assert found.scores.tolist() == [0.9, 0.8]


def test_a_part_of_a_better_box_is_kept_for_scoring_but_not_shown():
    nested = proposals(((0, 0, 40, 40), [0.9]), ((0, 0, 20, 20), [0.8]))
    assert nested.detections(0.4).scores.tolist() == [0.9]
    assert len(nested.detections(0.001)) == 2


def test_a_bean_in_a_grasper_is_found_with_it():
    found = proposals(((0, 0, 40, 40), [0.9, 0]), ((10, 10, 20, 20), [0, 0.7])).detections(0.3)
    assert found.labels.tolist() == [0, 1]


def test_a_higher_threshold_only_removes_detections():
    rng = np.random.default_rng(0)
    corner = rng.uniform(0, 100, (60, 2))
    crowd = Proposals(np.hstack([corner, corner + 30]), rng.random((60, 2)) ** 3, no_keypoints(60))
    everything, some = crowd.detections(0.001), crowd.detections(0.3)
    assert 0 < len(some) < len(everything) <= MAX_DETECTIONS
    np.testing.assert_allclose(some.xyxy, everything[everything.scores >= 0.3].xyxy)


def test_cells_are_scaled_to_the_picture_and_clipped():
    xyxy = np.array([(-4.0, 8, 16, 24), (40, 0, 50, 10)])
    found = Proposals.from_cells([xyxy, np.array([[0.5], [0.9]])], seen=Size(32, 32), picture=Size(64, 96))
    assert found.xyxy.tolist() == [[0, 24, 32, 72]]
