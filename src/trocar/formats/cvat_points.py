"""CVAT's points and skeletons. An occluded point is hidden, and one that is outside is unlabelled."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE
from trocar.core.labels import numbered_names
from trocar.formats.exported import pixels
from trocar.formats.keypoints import Point
from trocar.formats.marks import Mark, positions
from trocar.formats.values import number
from trocar.formats.xml_files import line_of

MARKS = ("points", "skeleton")
_MARGIN, _LEAST_MARGIN = 0.1, 5  # around a skeleton that has no box: of its longer side, and in pixels


def group_of(owner: Element) -> str | None:
    return None if (group := owner.get("group_id")) == "0" else group


def read_mark(path: Path, shape: Element, owner: Element) -> Mark:
    """`owner` has the label: the shape's track, or the shape itself. Several points in one shape are numbered."""
    if shape.tag == "skeleton":
        points = {each.get("label", ""): next(_points(path, each)) for each in shape.iterfind("points")}
        if [*points] == [str(n + 1) for n in range(len(points))]:  # as CVAT calls them until someone names them
            points = dict(zip(numbered_names(len(points)), points.values(), strict=True))
        return Mark(points, group_of(owner))
    label, several = owner.get("label", ""), [*_points(path, shape)]
    names = [f"{label} {n + 1}" for n in range(len(several))] if several[1:] else [label]
    return Mark(dict(zip(names, several, strict=True)), group_of(owner))


def _points(path: Path, shape: Element) -> Iterator[Point]:
    visibility = HIDDEN if shape.get("occluded") == "1" else VISIBLE
    for pair in shape.get("points", "").split(";"):
        if shape.get("outside") == "1":
            yield NO_POINT
        else:
            x, y = (number(value, "a point", line_of(path, shape)) for value in pair.partition(",")[::2])
            yield x, y, visibility


def box_around(mark: Mark) -> list[float]:
    low, high = (xy := positions(mark)).min(axis=0), xy.max(axis=0)
    margin = max(_MARGIN * (high - low).max(), _LEAST_MARGIN)
    return [*low - margin, *high + margin]


def mark_label(name: str, points: Sequence[str]) -> str:
    """A class's one point is a label of its own. Several are a skeleton, which may not share the box's name."""
    return f"{name} skeleton" if points[1:] else points[0]


def by_label(points_by_class: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    return {mark_label(name, points): points for name, points in points_by_class.items()}


def add_mark(parent: Element, names: Sequence[str], placed: Mapping[str, Point], **attributes: str) -> None:
    """`placed` has at least one of the names. CVAT wants a position even for those that are outside."""

    def state(name: str) -> dict[str, str]:
        x, y, visibility = placed.get(name) or next(iter(placed.values()))
        return {"occluded": str(int(name in placed and visibility == HIDDEN)), "points": f"{pixels(x)},{pixels(y)}"}

    if not names[1:]:
        SubElement(parent, "points", attributes | state(names[0]), z_order="0")
        return
    skeleton, ends = SubElement(parent, "skeleton", attributes, z_order="0"), attributes.get("outside") == "1"
    inherited = {key: value for key, value in attributes.items() if key in ("keyframe", "source")}
    for name in names:
        SubElement(
            skeleton, "points", inherited | state(name), label=name, outside=str(int(ends or name not in placed))
        )


def mark_labels(points_by_class: Mapping[str, Sequence[str]]) -> list[dict[str, object]]:
    """As the Raw label editor takes them."""
    return [
        {"name": label, "type": "points", "attributes": []} | (_skeleton(points) if points[1:] else {})
        for label, points in by_label(points_by_class).items()
    ]


def _skeleton(names: Sequence[str]) -> dict[str, object]:
    """Its drawing has the points in a row, on a canvas of 100×100."""
    circles = (
        f'<circle r="1.5" cx="{x:g}" cy="50" data-type="element node" data-element-id="{n}" data-node-id="{n}" '
        f'data-label-name="{escape(name)}"></circle>'
        for n, (name, x) in enumerate(zip(names, np.linspace(10, 90, len(names)), strict=True), 1)
    )
    sublabels = [{"name": name, "type": "points", "attributes": []} for name in names]
    return {"type": "skeleton", "sublabels": sublabels, "svg": "".join(circles)}
