"""Points on their way through targets, augmentation, voting and pseudo-labels."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import HIDDEN, NO_POINT, UNLABELLED, VISIBLE, KeypointSchema
from trocar.core.tags import ABSENT, PRESENT
from trocar.losses.keypoints import keypoint_loss
from trocar.losses.targets import build_targets, cell_centres
from trocar.models.keypoints import decode_keypoints
from trocar.runtime.proposals import Proposals
from trocar.training.augmentation import RandomAffine, mirrored
from trocar.training.config import AugmentationConfig
from trocar.training.pseudo_labels.labeller import PseudoLabeller

SIZE, STRIDE = Size(192, 128), 16
JAWS = KeypointSchema((("left tip", "right tip"), ()))
TOOL = Boxes.of([40, 40, 120, 80], keypoints=[[(44.5, 70.5, VISIBLE), (46.5, 50.5, VISIBLE)]])


def boxed(boxes):
    return FrameLabels(boxes, np.ones(2, bool), np.array([PRESENT, ABSENT], np.int8))


def targets(boxes):
    return build_targets([boxed(boxes)], SIZE, STRIDE, 0.2, JAWS)


def decoded(boxes, spoil, score=1):
    """The points of the first and the last object, from their own targets once `spoil` has changed those."""
    wanted = targets(boxes)
    heat = wanted.heat_map[..., 0]
    spoil(code := wanted.keypoints.clone())
    return decode_keypoints(code, SIZE, STRIDE, (wanted.xyxy, heat * score))[0, heat[0] == 1, :, :2][[0, -1]].numpy()


def test_the_cells_around_a_point_correct_a_rough_guess_from_the_centre():
    boxes = Boxes.join([TOOL, TOOL.shifted(60, 35)])
    found = decoded(boxes, lambda code: code[..., :2].add_(0.7))
    assert found == pytest.approx(boxes.keypoints[..., :2], abs=1e-3)


def test_tips_that_meet_stay_on_their_own_instruments():
    left = Boxes.of([10, 40, 90, 80], keypoints=[[(88, 50, VISIBLE), (88, 70, VISIBLE)]])
    boxes = Boxes.join([left, mirrored(left, SIZE.width, JAWS).shifted(0, 1)])

    def blur(code):
        """The cells between the two point to the middle."""
        code[..., 2] = ((SIZE.width / 2 - cell_centres(SIZE, STRIDE)[:, 0]) / STRIDE)[:, None]

    assert decoded(boxes, blur) == pytest.approx(boxes.keypoints[..., :2], abs=1e-3)
    assert decoded(boxes, blur, score=0.1)[..., 0] == pytest.approx(SIZE.width / 2)


def test_only_what_is_labelled_is_taught():
    weights = targets(Boxes.of(TOOL.xyxy, keypoints=[[(np.nan, np.nan, HIDDEN), NO_POINT]])).keypoint_weights
    assert weights.sum(dim=(0, 1)).numpy() == pytest.approx(np.array([[0, 0, 0, 0, 1], [0] * 5]))
    bare = targets(Boxes.of(TOOL.xyxy))
    assert keypoint_loss(torch.ones_like(bare.keypoints), bare.keypoints, bare.keypoint_weights) == 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_an_augmented_point_stays_on_its_pixel_and_keeps_its_handedness(seed):
    picture = np.zeros((SIZE.height, SIZE.width, 3), np.uint8)
    picture[68:73, 42:47, 0] = picture[48:53, 44:49, 1] = 255
    config = AugmentationConfig(vertical_flip=0.5)
    affine = RandomAffine.draw(SIZE, TOOL, SIZE, Size(128, 96), config, np.random.default_rng(seed))
    crop, is_mirrored = affine.picture(picture), np.linalg.det(affine.linear) < 0
    for points in affine.boxes(TOOL, 0, JAWS).keypoints:
        for colour, (x, y, visibility) in enumerate(points[::-1] if is_mirrored else points):
            assert crop[int(y), int(x), colour] > 200 if visibility == VISIBLE else np.isnan(x)


def test_a_mirror_swaps_left_and_right():
    assert mirrored(TOOL, 200, JAWS) == Boxes.of(
        [80, 40, 160, 80], keypoints=[[(153.5, 50.5, VISIBLE), (155.5, 70.5, VISIBLE)]]
    )


def proposals(scores):
    keypoints = np.array([[(10, 10, 0.9), (30, 30, 0.2)], [(20, 10, 0.9), (np.nan, np.nan, 0)]])
    return Proposals(TOOL.xyxy.repeat(2, axis=0), np.array(scores), keypoints, JAWS)


def test_proposals_vote_on_the_points_that_a_class_has():
    found = proposals([[0.8, 0.6], [0.4, 0]]).detections(0.3)
    assert found.keypoints[0] == pytest.approx(np.array([(12, 10, VISIBLE), (30, 30, HIDDEN)]))
    assert (found.keypoints[1, :, 2] == UNLABELLED).all()


def test_a_persons_box_gains_only_the_points_that_it_lacks():
    given = Boxes.of([*TOOL.xyxy, (150, 90, 190, 120)], keypoints=[[(1, 2, VISIBLE), NO_POINT], [NO_POINT] * 2])
    labelled = PseudoLabeller(np.array([2, 1])).label(proposals([[0.8, 0], [0.4, 0]]), boxed(given)).boxes
    assert labelled.keypoints[0] == pytest.approx(np.array([(1, 2, VISIBLE), (30, 30, HIDDEN)]))
    assert labelled[[1]] == given[[1]]
