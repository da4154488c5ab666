"""CVAT XML 1.1 to upload to a task: for its images, or with tracks for its video."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.formats import xml_files
from trocar.formats.cvat import CORNERS
from trocar.formats.cvat_points import add_mark, by_label, mark_label, mark_labels
from trocar.formats.exported import BoxRow, ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import MODEL_LABELLED, write_text
from trocar.formats.keypoints import placed_points
from trocar.formats.values import EMPTY

_ATTRIBUTES = {"ignored": ("checkbox", "false"), "track": ("text", ""), "score": ("text", "")}
"""Each with its kind and default. CVAT keeps the name `track_id` for itself, and drops an attribute that has it."""


def write_images(
    folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture], keypoints: KeypointSchema
) -> None:
    """One task of images for each part. With tracks, CVAT would carry boxes on to frames that nobody labelled."""
    for part, group in grouped(pictures, lambda picture: picture.part).items():
        root = _task(classes, keypoints, name=part, size=len(group), mode="annotation")
        source = "auto" if part == MODEL_LABELLED else "manual"
        for place, picture in enumerate(group):
            width, height = map(str, picture.size)
            image = SubElement(root, "image", id=str(place), name=picture.file.name, width=width, height=height)
            for group_id, row in enumerate(box_rows(picture.known.boxes), 1):
                box = _add_box(image, row, label=classes[row.label], source=source)
                if row.track != NO_TRACK:
                    SubElement(box, "attribute", name="track").text = str(row.track)
                if placed := placed_points(row.points, keypoints):
                    box.set("group_id", str(group_id))
                    names = keypoints.by_class[row.label]
                    label = mark_label(classes[row.label], names)
                    add_mark(image, names, placed, label=label, source=source, group_id=str(group_id))
            if not picture.known.boxes:
                SubElement(image, "tag", label=EMPTY, source=source)
        xml_files.write(folder / part / "annotations.xml", root)
    write_label_list(folder / "cvat-labels.json", classes, keypoints)


def write_video(
    path: Path,
    classes: Sequence[str],
    video: str,
    size: Size,
    length: int,
    frames: Mapping[int, Boxes],
    *,
    by_model: bool,
    keypoints: KeypointSchema = NO_KEYPOINTS,
) -> None:
    """`video` is its file's name, and `length` its number of frames.

    Every box is a keyframe, since CVAT reads no others. Every run of frames ends in an `outside` marker, or CVAT
    would carry the box on.
    """
    root = _task(
        classes,
        keypoints,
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
    tracks, source = _tracks(frames), "auto" if by_model else "manual"
    spare_ids = count(max(tracks, default=0) + 1)
    for number, rows in sorted(tracks.items()):
        label = next(iter(rows.values())).label
        track = SubElement(root, "track", id=str(number), label=classes[label], source=source)
        for row, place in _keyframes(rows, length):
            box = _add_box(track, row, **place)
            if by_model and place["outside"] == "0":
                SubElement(box, "attribute", name="score").text = f"{row.score:.6f}"
        if placed := {frame: points for frame, row in rows.items() if (points := placed_points(row.points, keypoints))}:
            names = keypoints.by_class[label]
            track.set("group_id", str(number + 1))
            marks = SubElement(
                root, "track", track.attrib, id=str(next(spare_ids)), label=mark_label(classes[label], names)
            )
            for points, place in _keyframes(placed, length):
                add_mark(marks, names, points, **place)
    xml_files.write(path, root)


def _keyframes[T](by_frame: Mapping[int, T], length: int) -> Iterator[tuple[T, dict[str, str]]]:
    for frame, shape in by_frame.items():
        yield shape, {"frame": str(frame), "keyframe": "1", "outside": "0"}
        if frame + 1 < length and frame + 1 not in by_frame:
            yield shape, {"frame": str(frame + 1), "keyframe": "1", "outside": "1"}


def write_label_list(path: Path, classes: Sequence[str], keypoints: KeypointSchema) -> None:
    """To paste into a new task's Raw label editor. An upload fails on a label that the task lacks."""
    attributes = [
        {"name": name, "mutable": True, "input_type": kind, "default_value": default, "values": [default]}
        for name, (kind, default) in _ATTRIBUTES.items()
    ]
    labels = [{"name": name, "type": "rectangle", "attributes": attributes} for name in classes]
    others = [*mark_labels(keypoints.to_dict(classes)), {"name": EMPTY, "type": "tag", "attributes": []}]
    write_text(path, json.dumps([*labels, *others], indent=2) + "\n")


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


def _task(classes: Sequence[str], keypoints: KeypointSchema, **facts: object) -> Element:
    root = xml_files.fill(Element("annotations"), version="1.1")
    labels = SubElement(xml_files.add(SubElement(root, "meta"), "task", **facts), "labels")
    for name in classes:
        attributes = SubElement(xml_files.add(labels, "label", name=name, type="rectangle"), "attributes")
        for key, (kind, default) in _ATTRIBUTES.items():
            settings = {"mutable": True, "input_type": kind, "default_value": default, "values": default}
            xml_files.add(attributes, "attribute", name=key, **settings)
    for label, points in by_label(keypoints.to_dict(classes)).items():
        xml_files.add(labels, "label", name=label, type="skeleton" if points[1:] else "points")
        for name in points if points[1:] else ():
            xml_files.add(labels, "label", name=name, type="points", parent=label)
    xml_files.add(labels, "label", name=EMPTY, type="tag")
    return root
