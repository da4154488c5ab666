from itertools import count

import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.runtime.offline_tracking import track_recording

BOX, ELSEWHERE, NOTHING = [100, 100, 160, 140], [500, 300, 560, 340], Boxes.of()
ASKEW = [130, 100, 190, 140]
RATES = pytest.mark.parametrize("fps", [6, 25, 60])


def seen(score=0.9, label=0, box=BOX):
    return Boxes.of(box, label, score)


def run(frames, fps=25):
    tracked = list(track_recording(((n, n / fps, boxes) for n, boxes in enumerate(frames)), 0.4, count(1)))
    assert [n for n, _ in tracked] == list(range(len(frames)))
    return [boxes for _, boxes in tracked]


def identities(frames, fps=25):
    return [list(zip(boxes.tracks.tolist(), boxes.labels.tolist(), strict=True)) for boxes in run(frames, fps)]


def test_no_frames_and_one_frame():
    assert run([]) == []
    assert identities([seen()]) == [[(1, 0)]]


@RATES
def test_a_track_has_the_class_of_all_its_evidence_from_its_first_frame(fps):
    hesitant = Boxes.of([BOX, BOX], [1, 0], [0.6, 0.3])
    assert identities([hesitant] * 2 * fps + [seen()] * 3 * fps, fps) == [[(1, 0)]] * 5 * fps


@RATES
def test_a_lasting_change_of_class_splits_a_track_where_it_happens(fps):
    assert (
        identities([seen()] * 2 * fps + [seen(label=1)] * 2 * fps, fps) == [[(1, 0)]] * 2 * fps + [[(2, 1)]] * 2 * fps
    )


@RATES
def test_short_gaps_are_filled_and_long_ones_are_not(fps):
    def gap(seconds):
        shown = identities([seen()] * fps + [NOTHING] * round(seconds * fps) + [seen()] * fps, fps)
        return {tuple(each) for each in shown}

    assert gap(0.5) == {((1, 0),)}
    assert gap(1.2) == gap(5) == {((1, 0),), (), ((2, 0),)}


@RATES
def test_a_ghost_is_dropped_and_uses_no_number(fps):
    ghost = [seen(box=ELSEWHERE)] * max(1, fps // 10) + [seen(0.3, box=ELSEWHERE)] * fps
    assert identities([*ghost, *[seen()] * fps], fps) == [[]] * len(ghost) + [[(1, 0)]] * fps


def test_weak_boxes_hold_a_track_together_but_not_for_ever():
    assert identities([seen()] * 10 + [seen(0.2)] * 40 + [seen()] * 10) == [[(1, 0)]] * 60
    assert sum(map(len, run([seen()] * 10 + [seen(0.2)] * 100 + [seen()] * 10))) == 20


def test_an_object_behind_another_has_no_box_and_keeps_its_number():
    bean, tool = seen(label=1, box=[120, 110, 140, 125]), seen()
    shown = identities([Boxes.join([tool, bean])] * 10 + [tool] * 10 + [Boxes.join([tool, bean])] * 10)
    assert shown[15] == [(1, 0)]
    assert sorted(shown[0]) == sorted(shown[-1]) == [(1, 0), (2, 1)]


@RATES
@pytest.mark.parametrize("survivor", [BOX, ASKEW])
def test_a_second_guess_at_an_object_is_no_second_track(fps, survivor):
    both = Boxes.of([BOX, ASKEW], 0, [0.9, 0.6])
    assert identities([seen()] * fps + [both] * fps + [seen(box=survivor)] * fps, fps) == [[(1, 0)]] * 3 * fps


@pytest.mark.parametrize(("other", "seconds"), [(seen(box=ASKEW), 3), (seen(box=ELSEWHERE), 1)])
def test_an_object_that_stays_or_is_elsewhere_has_its_own_track(other, seconds):
    shown = identities([seen()] * 25 + [Boxes.join([seen(), other])] * 25 * seconds + [seen()] * 25)
    assert sorted(shown[35]) == [(1, 0), (2, 0)]


@RATES
def test_smoothing_has_no_lag(fps):
    truth = np.array(BOX) + 80 * np.sin(np.arange(5 * fps) / fps * 2)[:, None]
    assert np.abs(Boxes.join(run([seen(box=box) for box in truth], fps)).xyxy - truth).max() < 1


def test_jitter_is_smoothed():
    noisy = BOX + np.random.default_rng(0).normal(0, 2, (200, 4))
    assert np.diff(Boxes.join(run([seen(box=box) for box in noisy])).xyxy, axis=0).std() < 1


def test_pictures_a_second_apart_are_shown_as_they_are():
    shown = run([seen(), seen(), NOTHING, seen(0.3)], fps=1)
    assert shown == [Boxes.of(BOX, 0, 0.9, tracks=1), Boxes.of(BOX, 0, 0.9, tracks=2), NOTHING, NOTHING]


def test_it_reads_no_further_than_the_next_lull():
    frames = ((n, n / 25, seen() if n % 200 < 50 else NOTHING) for n in count())
    next(track_recording(frames, 0.4, count(1)))
    assert next(frames)[0] < 110
