"""Simulated detectors, which make every kind of error."""

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.metrics.frames import ScoredFrame

CLASSES = ("grasper", "hook", "bag")


def frame(truth, found, number=0, operation="op", time=0.0):
    return ScoredFrame(FrameId(operation, number), operation, time, truth, np.ones(len(CLASSES), bool), found)


def objects(rng, count, ignore_rate=0.0):
    corners = rng.uniform(0, 60, (count, 2))
    xyxy = np.hstack([corners, corners + rng.uniform(15, 40, (count, 2))])
    return Boxes.of(xyxy, rng.integers(len(CLASSES), size=count), ignore=rng.random(count) < ignore_rate)


def detect(rng, truth, noise=4.0):
    """Each object is seen up to twice, off by `noise` pixels and sometimes as another class, among strays."""
    seen = Boxes.join([truth[np.repeat(np.arange(len(truth)), rng.integers(3, size=len(truth)))], objects(rng, 1)])
    xyxy = np.sort((seen.xyxy + rng.normal(0, noise, seen.xyxy.shape)).reshape(-1, 2, 2), axis=1)
    labels = np.where(rng.random(len(seen)) < 0.25, rng.integers(len(CLASSES), size=len(seen)), seen.labels)
    return Boxes.of(xyxy, labels, rng.random(len(seen)))[: rng.integers(9)]
