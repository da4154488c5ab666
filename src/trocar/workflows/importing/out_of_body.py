"""A tag table's column or rows for out-of-body footage, which become excluded stretches and not a class."""

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.labels import class_key

_NAMES = {
    *(
        f"{out}{the}{body}"
        for out in ("outof", "outside", "outsideof")
        for the in ("", "the")
        for body in ("body", "patient")
    ),
    *("oob", "outside", "extracorporeal", "extracorporal"),
}


def means_out_of_body(name: str) -> bool:
    return class_key(name) in _NAMES


def out_of_body_stretches(frames: Ints, outside: Bools, fps: float) -> list[range]:
    """From the ascending frames that a table has rows for.

    Where it has a row only every so many frames, the camera may have left or entered anywhere between two of them.
    A stretch therefore reaches up to the rows on either side, and for at most a second beyond the first or last row.
    """
    if not outside.any():
        return []
    step = int(np.median(np.diff(frames))) if len(frames) > 1 else 1
    beyond = max(1, min(step, round(fps)))
    starts = np.maximum(frames - step, np.append(max(frames[0] - beyond, -1), frames[:-1]))[outside] + 1
    stops = np.minimum(frames + step, np.append(frames[1:], frames[-1] + beyond))[outside]
    begins = np.append(True, starts[1:] > stops[:-1])
    return [*map(range, starts[begins].tolist(), stops[np.roll(begins, -1)].tolist(), strict=True)]
