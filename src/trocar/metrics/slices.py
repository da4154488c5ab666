"""The score on parts of the held-out frames: by the size of the objects, the picture, and how busy it is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.metrics.errors import TRUE, Diagnosis

_THIRDS = {"blur": ("sharp", "medium", "blurred"), "brightness": ("dark", "medium", "bright")}
_BUSY = 3


@dataclass(frozen=True)
class Slice:
    by: str
    name: str
    frames: int
    objects: int
    map50: float | None
    """Over the classes that occur in it."""
    recall: float | None


def slices(diagnosis: Diagnosis, threshold: float, sides: Floats, qualities: dict[str, Floats]) -> list[Slice]:
    """`sides` has each frame's long side, and `qualities` its `blur` and `brightness`, or NaN where unmeasured."""
    is_true = diagnosis.kinds == TRUE
    shown = np.isin(
        np.arange(len(diagnosis.objects)), diagnosis.partners[is_true & (diagnosis.found.scores >= threshold)]
    )

    def sliced(by: str, name: str, frames: int, found: Bools, objects: Bools) -> Slice:
        recall = float(shown[objects].mean()) if objects.any() else None
        return Slice(by, name, frames, int(objects.sum()), diagnosis.map50(found, objects), recall)

    sizes = np.sqrt(diagnosis.objects.areas) / sides[diagnosis.object_frames]
    found_sizes = np.sqrt(diagnosis.found.areas) / sides[diagnosis.found_frames]
    found_sizes[is_true] = sizes[diagnosis.partners[is_true]]  # as in COCO, a true detection goes with its object
    by_size = [
        sliced("object size", name, len(np.unique(diagnosis.object_frames[objects])), found, objects)
        for third, name in enumerate(("small", "medium", "large") if len(sizes) else ())
        for objects, found in [(_thirds(sizes, sizes) == third, _thirds(found_sizes, sizes) == third)]
    ]
    by_frame = [
        sliced(by, name, int(frames.sum()), frames[diagnosis.found_frames], frames[diagnosis.object_frames])
        for by, name, frames in _groups(np.bincount(diagnosis.object_frames, minlength=len(sides)), qualities)
    ]
    return [each for each in by_size + by_frame if each.objects]


def _groups(tools: Ints, qualities: dict[str, Floats]) -> Iterator[tuple[str, str, Bools]]:
    for by, values in qualities.items():
        if (measured := ~np.isnan(values)).any():
            thirds = _thirds(values, values[measured])
            yield from ((by, name, measured & (thirds == third)) for third, name in enumerate(_THIRDS[by]))
    for count in range(1, _BUSY + 1):
        yield "tools in view", f"{count}{' or more' * (count == _BUSY)}", tools.clip(max=_BUSY) == count


def _thirds(values: Floats, among: Floats) -> Ints:
    """0, 1 or 2. A value that is at both limits is in the middle."""
    low, high = np.quantile(among, (1 / 3, 2 / 3))
    return np.asarray(1 - (values < low) + (values > high))
