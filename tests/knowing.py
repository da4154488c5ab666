"""Shorthand for what is known of a frame."""

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.frames import Knowledge


def boxed(boxes, classes=2):
    tags = np.isin(np.arange(classes), boxes.objects.labels).astype(np.int8)
    return Knowledge(boxes, np.ones(classes, bool), tags)


def tagged(*tags):
    return Knowledge(Boxes.of(), np.zeros(len(tags), bool), np.array(tags, np.int8))
