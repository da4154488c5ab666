"""Label files to import, a person's edits, and a look at what a project then holds."""

import json
import sqlite3
from contextlib import closing

import numpy as np
from clips import SIZE

from trocar.core.boxes import Boxes
from trocar.core.tags import UNKNOWN, TagInterval
from trocar.project.labels import VideoLabels, class_names, write_boxes, write_tags, write_verdict
from trocar.project.masks import add_mask, read_masks
from trocar.project.people import begin_edit
from trocar.project.queue import read_draft, write_draft
from trocar.project.splits import set_excluded, stretches
from trocar.project.store import Store
from trocar.project.videos import find_videos, list_videos, open_source

BOX, OTHER_BOX = [10, 10, 30, 30], [40, 20, 70, 50]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def coco(path, pictures, classes=("hook",), size=SIZE, ids=None, points=None):
    """`pictures` maps file names to lists of a class, its corners and perhaps the numbers of its `points`."""
    ids = dict(zip(classes, ids or range(1, len(classes) + 1), strict=True))
    boxes = [(image, *box) for image, boxes in enumerate(pictures.values(), 1) for box in boxes]
    content = {
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]} for n, name in enumerate(pictures, 1)
        ],
        "categories": [
            {"id": number, "name": name} | ({"keypoints": points[name]} if name in (points or ()) else {})
            for name, number in ids.items()
        ],
        "annotations": [
            {"id": n, "image_id": image, "category_id": ids[name], "bbox": [x1, y1, x2 - x1, y2 - y1]}
            | ({"keypoints": numbers} if numbers else {})
            for n, (image, name, (x1, y1, x2, y2), *numbers) in enumerate(boxes, 1)
        ],
    }
    return write(path, json.dumps(content))


def voc(path, *boxes):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin>"
        f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
        for name, (x1, y1, x2, y2) in boxes
    )
    return write(path, f"<annotation><filename>{path.stem}.png</filename>{objects}</annotation>")


def presence(path, **tools):
    """Each tool maps frames to 0 or 1."""
    frames = sorted({frame for tags in tools.values() for frame in tags})
    rows = [["Frame", *tools], *([frame, *(tags.get(frame, "") for tags in tools.values())] for frame in frames)]
    return write(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def draw(project, video, frame, name, *boxes, keypoints=None):
    """Box one class as a person."""
    with Store(project.folder).writing() as db:
        revision, video_id, label = _in_person(db, video, name)
        covered = np.arange(len(class_names(db))) == label
        write_boxes(db, revision, video_id, {frame: (Boxes.of(boxes, label, keypoints=keypoints), covered)})


def tag(project, video, frames, name, present):
    """Tag one class as a person."""
    with Store(project.folder).writing() as db:
        revision, video_id, label = _in_person(db, video, name)
        write_tags(db, revision, video_id, [TagInterval(label, present, frames)])


def confirm(project, video, frame, name):
    """Judge a proposed box right, as a person."""
    with Store(project.folder).writing() as db:
        revision, video_id, label = _in_person(db, video, name)
        write_verdict(db, revision, video_id, frame, Boxes.of(BOX, label), right=True)


def draft(project, video, frame, *names):
    """Begin a frame with one box of each class."""
    with Store(project.folder).writing() as db:
        boxes = Boxes.of([BOX] * len(names), [class_names(db).index(name) for name in names])
        write_draft(db, begin_edit(db, "tester"), *find_videos(list_videos(db), video), frame, boxes, "begun")


def drafted(project, video, frame):
    with Store(project.folder).reading() as db:
        boxes = read_draft(db, *find_videos(list_videos(db), video), frame).boxes
        return [class_names(db)[label] for label in boxes.labels]


def protect(project, video, mask=None, out_of_body=None, shared=False):
    with Store(project.folder).writing() as db:
        [found] = find_videos(list_videos(db), video)
        if mask:
            add_mask(db, found, mask, shared)
        if out_of_body:
            set_excluded(db, found, out_of_body, True, begin_edit(db, "tester"))


def protection_of(project, video):
    """Its masks and its out-of-body stretches."""
    with Store(project.folder).reading() as db:
        [found] = find_videos(list_videos(db), video)
        return [mask.rectangle for mask in read_masks(db, found)], stretches(db, found, "excluded")


def _in_person(db, video, name):
    return begin_edit(db, "tester"), find_videos(list_videos(db), video)[0].id, class_names(db).index(name)


def _held(project, name):
    with Store(project.folder).reading() as db:
        [video] = find_videos(list_videos(db), name)
        return class_names(db), VideoLabels.read(db, video.id), open_source(db, video).frames


def boxes_of(project, video):
    """By frame, each boxed class's boxes."""
    classes, labels, _ = _held(project, video)
    return {
        frame: {
            classes[n]: sorted(boxes.xyxy[boxes.labels == n].tolist()) for n in np.flatnonzero(labels.covered[frame])
        }
        for frame, boxes in labels.boxes.items()
    }


def points_of(project, video):
    """By frame, the labelled points of each box that has any, by name."""
    _, labels, _ = _held(project, video)
    named = {frame: named_points(boxes, labels.keypoints) for frame, boxes in labels.boxes.items()}
    return {frame: [*filter(None, points)] for frame, points in named.items() if any(points)}


def named_points(boxes, schema):
    """A point without a position is its visibility alone."""
    return [
        {name: v if np.isnan(x) else (x, y, v) for name, (x, y, v) in zip(schema.names, points, strict=False) if v}
        for points in boxes.keypoints.tolist()
    ]


def tracks_of(project, video):
    return {frame: boxes.tracks.tolist() for frame, boxes in _held(project, video)[1].boxes.items()}


def tags_of(project, video, name):
    """By frame, one class's tag where it has one."""
    classes, labels, frames = _held(project, video)
    tags = labels.tags(frames)[:, classes.index(name)]
    return dict(zip(frames[tags != UNKNOWN].tolist(), tags[tags != UNKNOWN].tolist(), strict=True))


def videos_of(project):
    return {video.name: (video.operation, video.split) for video in project.status().videos}


def contents(project):
    """Every row of the store, which must be sound."""
    with closing(sqlite3.connect(Store(project.folder).file)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not db.execute("PRAGMA foreign_key_check").fetchall()
        return sorted(db.iterdump())
