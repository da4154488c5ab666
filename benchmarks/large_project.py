"""`status` and `select`, as whole processes, on 80 videos with 300,000 seconds of footage between them.

    python benchmarks/large_project.py [FOLDER]

Every second is tagged, and 400 frames are boxed. The videos are copies of one with tiny frames, so the figures say
nothing of decoding, and its frame differences are computed once for all. A FOLDER keeps the project for the next run.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from footage import CLIP_FRAMES, FPS, repeat
from process import trocar

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.choices import Strategy
from trocar.core.tags import intervals_from_tags
from trocar.media.masked import pictures_key
from trocar.media.video import VideoFile
from trocar.media.writing import VideoWriter
from trocar.project.cache import CachedArray
from trocar.project.imports import begin_import
from trocar.project.labels import merge_classes, write_boxes, write_tags
from trocar.project.people import begin_edit
from trocar.project.store import Store, Transaction
from trocar.project.videos import insert_video
from trocar.sampling.frame_diff import differences

VIDEOS, SECONDS, CLASSES, BOXED_PER_VIDEO = 80, 3750, 7, 5
SIZE = Size(64, 36)
SECONDS_PER_TAG = 60
"""On average, between one change of a class's presence and the next."""


def build(store: Store, rng: np.random.Generator) -> None:
    store.create()
    clip, first = store.folder / "clip.mp4", store.folder / "video.mp4"
    with VideoWriter(clip, SIZE, FPS) as writer:
        picture = rng.integers(256, size=(SIZE.height, SIZE.width, 3), dtype=np.uint8)
        for shift in rng.integers(2, size=CLIP_FRAMES).cumsum():
            writer.write(np.roll(picture, shift, axis=1))
    repeat(clip, first, SECONDS / 60)
    original = VideoFile.scan(first)
    changes = np.array([np.nan, *dict(differences(original.lumas())).values()])
    with store.writing() as db:
        merge_classes(db, [f"tool{label}" for label in range(CLASSES)])
        revision = begin_import(db, [])
        for number in range(VIDEOS):
            path = shutil.copy(first, first.with_stem(f"video{number:02d}"))
            with path.open("ab") as file:
                file.write(bytes(8 + number))  # padding that players ignore, for another content hash
            source = replace(original, path=path, _file_bytes=path.stat().st_size)
            video_id = insert_video(db, path.stem, path.stem, "train", source)
            CachedArray.at(store.folder, "frame-differences", pictures_key(source.content_hash(), source)).save(changes)
            tags = (rng.random((SECONDS, CLASSES)) < 1 / SECONDS_PER_TAG).cumsum(axis=0) % 2
            write_tags(db, revision, video_id, intervals_from_tags(source.frames[::FPS], tags.astype(np.int8)))
            for _ in range(BOXED_PER_VIDEO):
                box_a_frame(db, revision, video_id, rng)


def box_a_frame(db: Transaction, revision: int, video_id: int, rng: np.random.Generator) -> None:
    boxes = Boxes.of([4, 4, 20, 20], rng.integers(CLASSES))
    write_boxes(db, revision, video_id, {FPS * int(rng.integers(SECONDS)): (boxes, np.ones(CLASSES, np.bool_))})


def measure(store: Store) -> None:
    def report(name: str, *arguments: object) -> None:
        run = trocar(store.folder, *arguments)
        print(
            json.dumps({"command": name, "s": run.seconds, "cpu_s": run.cpu_seconds, "mb": run.megabytes}), flush=True
        )

    for notes in store.folder.glob("cache/*.json"):
        notes.unlink()
    report("status, first", "status")
    report("status", "status")
    with store.writing() as db:
        box_a_frame(db, begin_edit(db, "benchmark"), 1, np.random.default_rng())
    report("status, after an edit", "status")
    for strategy in get_args(Strategy):
        report(f"select {strategy}", "select", "--frames", 100, "--strategy", strategy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Path(sys.argv[1] if sys.argv[1:] else scratch))
        if not store.file.exists():
            build(store, np.random.default_rng(0))
            trocar(store.folder, "select", "--frames", 100)  # computes the features that later ones reuse
        measure(store)
