from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.frames import FrameLabels
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import TaggedVideo, class_key
from trocar.core.timed import in_pixels
from trocar.formats.exported import ExportedPicture
from trocar.formats.presence import write_tags
from trocar.formats.reading import read_labels
from trocar.formats.writing import WRITERS

SIZE = Size(854, 480)
QUICK = settings(derandomize=True, max_examples=15, deadline=None, database=None)

names = st.text("ab1é漢=+@'\"<&/\\.,;:#%[ ", min_size=1, max_size=6).map(lambda text: " ".join(text.split()))
classes = st.lists(names.filter(class_key), min_size=3, max_size=3, unique_by=class_key)
pixels = st.integers(0, 200_000).map(lambda thousandths: thousandths / 1000)
box = st.tuples(pixels, pixels, pixels, pixels, st.integers(0, 2), st.booleans(), st.integers(NO_TRACK, 9))
frames = st.lists(st.lists(box, max_size=3, unique_by=lambda row: row[:2]), min_size=1, max_size=4)


def rows_of(boxes, class_names, tracks):
    columns = (boxes.xyxy.round(3).tolist(), boxes.labels, boxes.ignore, boxes.tracks)
    return [(xyxy, class_names[n], ignore, tracks and track) for xyxy, n, ignore, track in zip(*columns, strict=True)]


@pytest.mark.parametrize("name", WRITERS)
@QUICK
@example(classes=["a", "b", "c"], frames=[[]])
@given(classes=classes, frames=frames)
def test_boxes_come_back(name, classes, frames):
    writer, tracks = WRITERS[name], WRITERS[name].says_tracks
    with TemporaryDirectory() as scratch:
        folder, written = Path(scratch), []
        for number, rows in enumerate(frames, 1):
            boxes = Boxes.join(
                [
                    Boxes.of([x, y, x + w + 2, y + h + 2], label, ignore=ignore and writer.says_ignore, tracks=track)
                    for x, y, w, h, label, ignore, track in rows
                ]
            )
            file = PurePosixPath(writer.pictures.format(part="train", video="v"), f"v_{25 * number:06d}.jpg")
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", SIZE).save(folder / file)
            known = FrameLabels(boxes, np.ones(3, bool), np.zeros(3, np.int8))
            written.append(ExportedPicture(number, "train", file, SIZE, known, "v", 25 * number, "v"))
        writer.write(folder, classes, written, KeypointSchema())
        [labels] = read_labels([folder])
    pictures = [replace(p, boxes=in_pixels(p.boxes, SIZE)) if p.in_fractions else p for p in labels.pictures]
    assert name == "voc" or list(labels.classes) == classes
    assert {each.media.resolve(): rows_of(each.boxes, labels.classes, tracks) for each in pictures} == {
        (folder / each.file).resolve(): rows_of(each.known.boxes, classes, tracks) for each in written
    }


@QUICK
@example(classes=["=cmd()", "'-x", "instrument"], rows={0: (1, 0, -1)})
@given(classes=classes, rows=st.dictionaries(st.integers(0, 10**6), st.tuples(*[st.integers(-1, 1)] * 3), min_size=1))
def test_tags_come_back(classes, rows):
    frames = sorted(rows)
    video = TaggedVideo("-v1", np.array(frames), np.array([rows[frame] for frame in frames]), "")
    with TemporaryDirectory() as scratch:
        write_tags(Path(scratch, "tags.csv"), classes, [("1", video)])
        [labels] = read_labels([Path(scratch)])
    [back] = labels.videos
    assert (list(labels.classes), back.video, back.frames.tolist()) == (classes, "-v1", frames)
    assert back.tags.tolist() == video.tags.tolist()
