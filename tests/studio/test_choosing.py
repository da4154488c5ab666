"""Which frame, clip or moment comes next."""

import numpy as np
from clips import write_clip

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.frames import FrameId
from trocar.core.tags import ABSENT, UNKNOWN
from trocar.project.queue import Entry
from trocar.project.store import Store
from trocar.sampling.uncertainty import uncertain_moments
from trocar.workflows.annotation.clips import next_clips
from trocar.workflows.annotation.library import Library
from trocar.workflows.annotation.messages import Prediction
from trocar.workflows.annotation.queueing import working_order


def test_the_queue_starts_spread_out_and_then_follows_uncertainty():
    entries = [Entry(FrameId(f"v{n // 20}", n), n, "waiting", None) for n in range(100)]
    assert len({key.video for key in working_order(entries, "first", set(), {})[:8]}) == 5
    predictions = {
        entries[n].frame: Prediction(entries[n].frame, Boxes.of(), Boxes.of(), n / 10, False) for n in (2, 9, 5)
    }
    assert [key.frame for key in working_order(entries, "first", set(), predictions)[:3]] == [9, 5, 2]


def test_each_kind_of_doubtful_moment_is_found_once():
    low = DEFAULT_THRESHOLD + 0.02
    scores = np.array([0.9, 0.9, 0, 0.9, 0.9, low, low, 0.9, 0.9, 0.9, 0, 0.9])[:, None]
    times = np.array([*range(10), 60, 120], float)  # the last two are too far apart to flicker
    tags = np.full(scores.shape, UNKNOWN, np.int8)
    tags[8:10] = ABSENT
    expected = {2: ("flicker", 0), 5: ("low score", 0), 8: ("disagrees with the tags", 0)}
    assert uncertain_moments(times, scores, tags) == expected
    assert uncertain_moments(times[:0], scores[:0], tags[:0]) == {}


def test_the_next_clip_is_the_one_least_like_those_already_taken(tmp_path):
    def draw(second, size):
        return np.full((*size[::-1], 3), (30, 200, 30) if second >= 90 else (200, 30, 30), np.uint8)

    project = Project(tmp_path)
    project.add(write_clip(tmp_path / "long.mp4", 125, fps=1, draw=draw))
    library = Library(Store(tmp_path))
    clips = next_clips(library, "train", lambda _: False)
    assert sorted(clip[1:] for clip in clips) == [(0, 30), (30, 60), (60, 90), (90, 125)]
    assert 90 not in (clips[0].start, clips[1].start)
    assert next_clips(library, "train", clips[0].__eq__)[0].start == 90
