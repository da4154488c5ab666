"""The contact sheet of an import: where its labels would land."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.tags import PRESENT, UNKNOWN
from trocar.media.contact_sheet import contact_sheet, tile
from trocar.media.owned import output
from trocar.media.writing import encode_jpeg
from trocar.project.redaction import Redaction
from trocar.project.store import Transaction
from trocar.project.videos import read_video
from trocar.workflows.importing.staging import StagedLabels

_TILES = 24


class _Shown(NamedTuple):
    video_id: int
    frame: int
    boxes: Boxes
    remark: str


def write_sheet(db: Transaction, path: Path, staged: StagedLabels) -> None:
    """Labels for pictures of another size come first, unscaled, and then an even sample of the rest."""
    misfits = [_Shown(each.video_id, each.frame, each.boxes, "wrong size") for each in staged.misfits]
    rest = [
        _Shown(video_id, frame, each.boxes, "")
        for video_id, frames in staged.boxes.items()
        for frame, each in sorted(frames.items())
    ]
    for video_id, (frames, tags, _) in staged.tags.items():
        tagged = np.flatnonzero((tags != UNKNOWN).any(axis=1))
        for row in tagged[_evenly(len(tagged), _TILES)]:
            present = ", ".join(compress(staged.classes, tags[row] == PRESENT))
            rest.append(_Shown(video_id, int(frames[row]), Boxes.of(), present or "nothing"))
    shown = [misfits[place] for place in _evenly(len(misfits), _TILES // 2)]
    shown += [rest[place] for place in _evenly(len(rest), _TILES - len(shown))]

    tiles = []
    for video_id, frame, boxes, remark in shown:
        video = read_video(db, video_id)
        redaction = Redaction.of_video(db, video)
        redaction = replace(redaction, excluded=[*redaction.excluded, *staged.out_of_body.get(video_id, [])])
        picture = redaction.picture(frame, staged.matcher.source(video).picture(frame))
        boxes, remark = redaction.boxes(frame, boxes), "out of body" if redaction.hides(frame) else remark
        tiles.append(tile(picture, boxes, staged.classes, f"{video.name} frame {frame}{remark and ': '}{remark}"))
    if tiles:
        with output(path) as scratch:
            scratch.write_bytes(encode_jpeg(contact_sheet(tiles)))


def _evenly(length: int, most: int) -> list[int]:
    places: list[int] = np.linspace(0, length - 1, min(length, most)).round().astype(int).tolist()
    return places
