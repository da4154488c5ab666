"""Shorthand for what is known of a frame."""

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameLabels


def boxed(boxes, classes=2):
    tags = np.isin(np.arange(classes), boxes.objects.labels).astype(np.int8)
    return FrameLabels(boxes, np.ones(classes, bool), tags)


def tagged(*tags):
    return FrameLabels(Boxes.of(), np.zeros(len(tags), bool), np.array(tags, np.int8))
