"""CholecT45: per video, headerless rows of a one-a-second id and a flag for each instrument."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.core.tags import ABSENT
from trocar.core.timed import Moments
from trocar.formats import tables
from trocar.formats.files import companion, first_picture
from trocar.formats.values import merge_classes, whole_number

NAME = "CholecT45"

INSTRUMENTS = ("grasper", "bipolar", "hook", "scissors", "clipper", "irrigator")


def recognises(path: Path, head: str) -> bool:
    # The files of verbs, targets and triplets look the same, so the folder has to say it.
    return path.absolute().parent.name.lower() == "instrument" and bool(
        re.fullmatch(r"vid\d+\.txt", path.name.lower()) or re.match(r"\d+(,[01]){2}", head)
    )


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_video(path, classes) for path in paths]


def _read_video(path: Path, given: Sequence[str]) -> LabelSet:
    root = path.absolute().parent.parent
    lines = tables.read_names(companion("instrument.txt", root / "dict"))
    entries = (re.fullmatch(r"(\d+)\s*:\s*(.+)", line) for line in lines)
    listed = sorted((int(entry[1]), entry[2]) for entry in entries if entry)
    names = [name for _, name in listed] or given or INSTRUMENTS
    classes, labels = merge_classes(names)
    rows = tables.headerless_rows(path)
    tags = np.full((len(rows), len(classes)), ABSENT, np.int8)
    for row_tags, (where, cells) in zip(tags, rows, strict=True):
        flags = [whole_number(cell, "a flag", where) for cell in cells[1 : len(names) + 1]]
        if len(flags) < len(names) or any(cells[len(names) + 1 :]) or max(flags) > 1:
            raise LabelError(f"{where}: the row is not an id and a 0 or 1 for each of {', '.join(names)}. Correct it.")
        np.maximum.at(row_tags, [labels[name] for name in names], flags)
    ids = np.array([whole_number(cells[0], "the id", where) for where, cells in rows])
    media = first_picture(root / "data" / path.stem)
    moments = Moments(path.stem, str(path), ids, ids.astype(float), tags=dict(enumerate(tags)), media=media)
    return LabelSet(path, NAME, classes, declares_classes=True, timed=[moments])
