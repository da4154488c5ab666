"""CVAT XML 1.1 to upload to a task: for its images, or with tracks for its video."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.formats import xml_files
from trocar.formats.cvat import CORNERS
from trocar.formats.exported import BoxRow, ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import MODEL_LABELLED, write_text
from trocar.formats.values import EMPTY

_ATTRIBUTES = {"ignored": ("checkbox", "false"), "track": ("text", ""), "score": ("text", "")}
"""Each with its kind and default. CVAT keeps the name `track_id` for itself, and drops an attribute that has it."""


def write_images(folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture]) -> None:
    """One task of images for each part. With tracks, CVAT would carry boxes on to frames that nobody labelled."""
    for part, group in grouped(pictures, lambda picture: picture.part).items():
        root = _task(classes, name=part, size=len(group), mode="annotation")
        source = "auto" if part == MODEL_LABELLED else "manual"
        for place, picture in enumerate(group):
            width, height = map(str, picture.size)
            image = SubElement(root, "image", id=str(place), name=picture.file.name, width=width, height=height)
            for row in box_rows(picture.known.boxes):
                box = _add_box(image, row, label=classes[row.label], source=source)
                if row.track != NO_TRACK:
                    SubElement(box, "attribute", name="track").text = str(row.track)
            if not picture.known.boxes:
                SubElement(image, "tag", label=EMPTY, source=source)
        xml_files.write(folder / part / "annotations.xml", root)
    write_label_list(folder / "cvat-labels.json", classes)


def write_video(
    path: Path,
    classes: Sequence[str],
    video: str,
    size: Size,
    length: int,
    frames: Mapping[int, Boxes],
    *,
    by_model: bool,
) -> None:
    """`video` is its file's name, and `length` its number of frames.

    Every box is a keyframe, since CVAT reads no others. Every run of frames ends in an `outside` marker, or CVAT
    would carry the box on.
    """
    root = _task(
        classes,
        name=Path(video).stem,
        size=length,
        mode="interpolation",
        start_frame=0,
        stop_frame=length - 1,
        source=video,
    )
    xml_files.add(root[1][0], "original_size", **size._asdict())
    if by_model:
        xml_files.fill(root[1], origin=MODEL_LABELLED)
    for number, rows in sorted(_tracks(frames).items()):
        label = classes[next(iter(rows.values())).label]
        track = SubElement(root, "track", id=str(number), label=label, source="auto" if by_model else "manual")
        for frame, row in rows.items():
            box = _add_box(track, row, frame=str(frame), keyframe="1", outside="0")
            if by_model:
                SubElement(box, "attribute", name="score").text = f"{row.score:.6f}"
            if frame + 1 < length and frame + 1 not in rows:
                _add_box(track, row, frame=str(frame + 1), keyframe="1", outside="1")
    xml_files.write(path, root)


def write_label_list(path: Path, classes: Sequence[str]) -> None:
    """To paste into a new task's Raw label editor. An upload fails on a label that the task lacks."""
    attributes = [
        {"name": name, "mutable": True, "input_type": kind, "default_value": default, "values": [default]}
        for name, (kind, default) in _ATTRIBUTES.items()
    ]
    labels = [{"name": name, "type": "rectangle", "attributes": attributes} for name in classes]
    write_text(path, json.dumps([*labels, {"name": EMPTY, "type": "tag", "attributes": []}], indent=2) + "\n")


def _tracks(frames: Mapping[int, Boxes]) -> dict[int, dict[int, BoxRow]]:
    """By id and frame. In CVAT a track has one label and one box a frame, so any other box gets a new id."""
    rows = [(frame, row) for frame in sorted(frames) for row in box_rows(frames[frame])]
    new_ids = count(max((row.track for _, row in rows), default=NO_TRACK) + 1)
    ids: dict[tuple[int, int], int] = {}
    tracks: defaultdict[int, dict[int, BoxRow]] = defaultdict(dict)
    for frame, row in rows:
        if row.track != NO_TRACK and (row.track, row.label) not in ids:
            ids[row.track, row.label] = next(new_ids) if row.track in tracks else row.track
        number = ids.get((row.track, row.label))
        tracks[next(new_ids) if number is None or frame in tracks[number] else number][frame] = row
    return tracks


def _add_box(parent: Element, row: BoxRow, **attributes: str) -> Element:
    sides = dict(zip(CORNERS, map(pixels, row.xyxy), strict=True))
    box = SubElement(parent, "box", attributes | sides, occluded="0", z_order="0")
    SubElement(box, "attribute", name="ignored").text = str(row.ignore).lower()
    return box


def _task(classes: Iterable[str], **facts: object) -> Element:
    root = xml_files.fill(Element("annotations"), version="1.1")
    labels = SubElement(xml_files.add(SubElement(root, "meta"), "task", **facts), "labels")
    for name in classes:
        attributes = SubElement(xml_files.add(labels, "label", name=name, type="rectangle"), "attributes")
        for key, (kind, default) in _ATTRIBUTES.items():
            settings = {"mutable": True, "input_type": kind, "default_value": default, "values": default}
            xml_files.add(attributes, "attribute", name=key, **settings)
    xml_files.add(labels, "label", name=EMPTY, type="tag")
    return root
