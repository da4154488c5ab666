from dataclasses import replace

import numpy as np
from knowing import boxed, tagged

from trocar.core.boxes import Boxes
from trocar.core.keypoints import no_keypoints
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN
from trocar.runtime.proposals import Proposals
from trocar.training.pseudo_labels.labeller import PseudoLabeller

LEFT, MIDDLE, RIGHT = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)


def proposals(scores):
    return Proposals(
        np.array([*scores], float).reshape(-1, 4),
        np.array([*scores.values()], float).reshape(-1, 2),
        no_keypoints(len(scores)),
    )


def label(scores, known, limits=(1, 1), trusted=(True, True)):
    return PseudoLabeller(np.array(limits)).label(proposals(scores), known, np.array(trusted))


def places(boxes):
    return {(tuple(box.round().tolist()), int(name)) for box, name in zip(boxes.xyxy, boxes.labels, strict=True)}


def ignored(known):
    return places(known.boxes[known.boxes.ignore])


def test_a_present_class_that_finds_nothing_stays_unknown():
    for scores in ({}, {LEFT: (0.01, 0.01)}):
        known = label(scores, tagged(PRESENT, ABSENT))
        assert len(known.boxes) == 0
        assert known.boxed.tolist() == [False, True]


def test_a_well_placed_but_misnamed_box_is_renamed():
    known = label({LEFT: (0.9, 0.02), RIGHT: (0, 0.1)}, tagged(ABSENT, PRESENT))
    assert places(known.boxes) == {(LEFT, 1)}


def test_two_present_classes_do_not_share_a_place():
    known = label({LEFT: (0.9, 0.5), RIGHT: (0.1, 0.3)}, tagged(PRESENT, PRESENT))
    assert places(known.boxes) == {(LEFT, 0), (RIGHT, 1)}


def test_a_confident_detection_against_a_tag_is_ignored_and_a_weak_one_is_background():
    known = label({LEFT: (0.9, 0), RIGHT: (0.6, 0)}, tagged(ABSENT, ABSENT))
    assert places(known.boxes) == ignored(known) == {(LEFT, 0)}


def test_instances_beyond_the_learned_limit_are_ignored():
    limits, _ = PseudoLabeller.for_frames(
        [boxed(Boxes.of([LEFT, RIGHT], 0)), boxed(Boxes.of([LEFT] * 3, 1, ignore=True))], 2
    )
    assert limits.tolist() == [2, 1]
    known = label({LEFT: (0.9, 0), MIDDLE: (0.8, 0), RIGHT: (0.7, 0)}, tagged(PRESENT, ABSENT), limits)
    assert places(known.boxes.objects) == {(LEFT, 0), (MIDDLE, 0)}
    assert ignored(known) == {(RIGHT, 0)}


def test_without_tags_only_confident_detections_are_taught():
    known = label({LEFT: (0.9, 0), MIDDLE: (0, 0.4), RIGHT: (0, 0.05)}, tagged(UNKNOWN, UNKNOWN))
    assert places(known.boxes.objects) == {(LEFT, 0)}
    assert ignored(known) == {(MIDDLE, 1)}


def test_a_boxed_class_keeps_its_boxes_while_a_later_class_is_filled_in():
    before = replace(tagged(PRESENT, UNKNOWN), boxes=Boxes.of([LEFT], 0), boxed=np.array([True, False]))
    known = label({MIDDLE: (0.9, 0), RIGHT: (0, 0.9)}, before)
    assert places(known.boxes) == {(LEFT, 0), (RIGHT, 1)}


def test_a_class_that_the_model_is_not_trusted_with_stays_unknown():
    known = label({LEFT: (0.9, 0), RIGHT: (0, 0.9)}, tagged(PRESENT, PRESENT), trusted=(True, False))
    assert places(known.boxes) == {(LEFT, 0)}
    assert known.boxed.tolist() == [True, False]


def test_verdicts_outrank_the_model():
    scores, present = {LEFT: (0.9, 0), RIGHT: (0.15, 0)}, tagged(PRESENT, ABSENT)
    assert places(label(scores, replace(present, rejected=Boxes.of([LEFT], 0))).boxes) == {(RIGHT, 0)}
    assert places(label(scores, replace(present, boxes=Boxes.of([LEFT], 0))).boxes) == {(LEFT, 0)}


def test_two_models_vote_on_a_box_without_making_it_larger():
    """One proposes boxes of many sizes around the other's, and is surest of the same one."""
    sides = {8: 0.5, 10: 0.8, 12: 0.5, 14: 0.3}
    nested = proposals({(20 - n, 20 - n, 20 + n, 20 + n): (score, 0) for n, score in sides.items()})
    joined = nested.joined(proposals({(10, 10, 30, 30): (0.8, 0)}))
    assert places(
        label(dict(zip(map(tuple, joined.xyxy), joined.scores, strict=True)), tagged(1, 0)).boxes.objects
    ) == {((10, 10, 30, 30), 0)}


def test_a_class_is_left_to_the_model_that_can_see_it():
    teachers = proposals({LEFT: (0, 0.9)}).of_classes(np.array([True, False]))
    assert places(proposals({RIGHT: (0, 0.6)}).joined(teachers).detections(0.01)) == {(RIGHT, 1)}
