"""The bounded set of frames that learning works on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trocar.core.frames import FrameId
from trocar.core.tags import UNKNOWN, Tags
from trocar.project.frames import LabelledFrame, labelled_frames
from trocar.project.splits import Footage
from trocar.sampling.pool import candidate_pool
from trocar.training.tag_audit import contradictions, discredited


def pool_by_video(parts: Sequence[Footage], cap: int) -> list[list[LabelledFrame]]:
    """For each of one or more videos, its boxed frames and its share of at most `cap` others, with audited tags."""
    videos = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
    rows = candidate_pool(
        videos,
        times=np.concatenate([part.times for part in parts]),
        boxed=np.concatenate([part.labels.is_boxed(part.frames) for part in parts]),
        tagged=np.concatenate([part.labels.is_tagged(part.frames) for part in parts]),
        cap=cap,
    )
    frames = np.concatenate([part.frames for part in parts])[rows]
    return [_audited(part, labelled_frames(part, frames[videos[rows] == number])) for number, part in enumerate(parts)]


def contradicted_frames(part: Footage) -> list[FrameId]:
    """The boxed frames whose tags say otherwise."""
    boxed = labelled_frames(part, np.array([*part.labels.boxes], np.int64))
    wrong = contradictions(*_given_and_boxed(part, boxed)).any(axis=1)
    return [FrameId(part.video.name, boxed[row].frame) for row in np.flatnonzero(wrong)]


def _audited(part: Footage, pool: list[LabelledFrame]) -> list[LabelledFrame]:
    """Tags that the boxes discredit become unknown, but for those that a verdict bears out."""
    suspect = discredited(*_given_and_boxed(part, pool))
    for row in np.flatnonzero(suspect.any(axis=1)).tolist():
        known = pool[row].known
        suspect[row, known.boxes.objects.labels] = False
        pool[row] = replace(pool[row], known=replace(known, tags=np.where(suspect[row], UNKNOWN, known.tags)))
    return pool


def _given_and_boxed(part: Footage, some: Sequence[LabelledFrame]) -> tuple[Tags, Tags]:
    given = part.labels.tags(np.array([each.frame for each in some], np.int64))
    boxed = [np.where(each.known.boxed, each.known.tags, UNKNOWN) for each in some]
    return given, np.array(boxed, np.int8).reshape(given.shape)
