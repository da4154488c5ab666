"""How three jobs grow with ten times their work: undo after a merge, an import for namesakes, and `evaluate`.

    python benchmarks/growth.py [VIDEOS]

The larger size has 500 videos called `caseN/video.mp4` unless VIDEOS says otherwise, and the undo 40 boxed frames for
each of those. Times are CPU seconds inside one process, so that starting Python does not flatter the ratio.
"""

import json
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from trocar import Project
from trocar.core.arrays import Size
from trocar.media.writing import VideoWriter

SIZE, FRAMES, BOX = Size(96, 64), 4, [10, 10, 20, 20]
UNDONE_FRAMES_PER_VIDEO = 40

type Job = tuple[str, Callable[[], object]]


def film(path: Path, frames: int, seed: int) -> Path:
    """Of a pattern that no other seed resembles, or the leakage check would refuse to score."""
    pattern = np.random.default_rng(seed).integers(256, size=(12, 16, 3), dtype=np.uint8)
    picture = np.asarray(cv2.resize(pattern, SIZE), np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    with VideoWriter(path, SIZE, 25) as writer:
        for _ in range(frames):
            writer.write(picture)
    return path


def coco(path: Path, pictures: Iterable[str], name: str) -> Path:
    """One box on each picture."""
    images = [{"id": number, "file_name": picture, **SIZE._asdict()} for number, picture in enumerate(pictures, 1)]
    boxes = [{"id": image["id"], "image_id": image["id"], "category_id": 1, "bbox": BOX} for image in images]
    path.write_text(json.dumps({"images": images, "categories": [{"id": 1, "name": name}], "annotations": boxes}))
    return path


def undo_jobs(folder: Path, videos: int) -> Iterator[Job]:
    project, frames = Project(folder / "merged"), UNDONE_FRAMES_PER_VIDEO * videos
    project.add(film(folder / "long.mp4", frames, 0))
    pictures = [f"long_{frame}.png" for frame in range(frames)]
    project.import_labels(coco(folder / "hok.json", pictures, "hok"))
    yield "import, one long video", partial(project.import_labels, coco(folder / "hook.json", pictures, "hook"))
    yield "merge", partial(project.classes.merge, "hok", into="hook")
    yield "undo after a merge", partial(project.imports.undo, 1)


def namesake_jobs(folder: Path, videos: int) -> Iterator[Job]:
    project, cases = Project(folder / "cases"), [f"case{number}" for number in range(videos)]
    project.add(*(film(folder / "films" / case / "video.mp4", FRAMES, seed) for seed, case in enumerate(cases)))
    boxes = coco(folder / "boxes.json", (f"{case}/video_{n}.png" for case in cases for n in range(FRAMES)), "hook")
    yield "import, one file of boxes", partial(project.import_labels, boxes)
    for case in cases:
        (folder / "tags" / case).mkdir(parents=True)
        (folder / "tags" / case / "video-tool.csv").write_text("Frame,hook\n0,1\n3,1\n")
    yield "import, a tag table per case", partial(project.import_labels, folder / "tags")

    project.hold_out(*(f"{case}/video" for case in cases[::2]))
    truth = project.export_labels(folder / "export").folder / "annotations.json"
    found = [each | {"score": 0.9} for each in json.loads(truth.read_text())["annotations"]]
    (predictions := folder / "predictions.json").write_text(json.dumps(found))
    yield "evaluate, first", partial(project.evaluate, predictions=predictions)
    yield "evaluate, again", partial(project.evaluate, predictions=predictions)


def measure(videos: int) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for jobs in (undo_jobs, namesake_jobs):
            for name, run in jobs(Path(folder), videos):
                start = time.process_time()
                run()
                seconds[name] = time.process_time() - start
    return seconds


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    most = int(sys.argv[1]) if sys.argv[1:] else 500
    measure(4)  # loads every library
    small, large = measure(most // 10), measure(most)
    for job in small:
        figures = {"small_cpu_s": small[job], "large_cpu_s": large[job], "ratio": large[job] / small[job]}
        print(json.dumps({"job": job} | {name: round(value, 2) for name, value in figures.items()}))
