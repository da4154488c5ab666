"""Accuracy on real operations that the model never saw, for a budget of boxed frames, through the Python API.

    python benchmarks/held_out_operations.py DATA DIR [--frames 100] [--no-tags] [--seed 0]

DATA is m2cai16-tool-locations (github.com/ajin12/tooldetection), with its JPEGImages and Annotations folders.
The project in DIR sees only the boxes of the frames that `select` asks for, and tags derived from the rest.
Run again with the same DIR, it carries on where it stopped.
"""

import argparse
import json
import time
from pathlib import Path

from trocar import Project
from trocar.cli.terminal import progress
from trocar.formats.reading import read_labels
from trocar.media.names import frame_of

CLASSES = ("Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "SpecimenBag")
POOL, TEST = ("v03", "v04", "v05", "v06", "v08"), ("v02", "v10")
ROUNDS = 4


def write_tags(path: Path, annotations: list[Path]) -> Path:
    [labels] = read_labels(annotations)
    rows: list[list[object]] = [["Frame", *CLASSES]]
    for picture in labels.pictures:
        present = {labels.classes[label] for label in picture.boxes.labels}
        rows.append([frame_of(str(picture.target))[1], *(int(name in present) for name in CLASSES)])
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def prepare(project: Project, data: Path, frames: int, tags: bool) -> None:
    annotations = {video: sorted((data / "Annotations").glob(f"{video}_*.xml")) for video in POOL + TEST}
    for video, files in annotations.items():
        project.add(*(data / "JPEGImages" / f"{file.stem}.jpg" for file in files), test=video in TEST)
    if tags:
        project.import_labels(*(write_tags(project.folder / f"{video}-tool.txt", annotations[video]) for video in POOL))
    for turn in range(ROUNDS):
        queue = project.select(frames=len(range(turn, frames, ROUNDS)))
        project.import_labels(*(data / "Annotations" / f"{video}_{frame:06d}.xml" for video, frame, _ in queue))
    project.import_labels(*(file for video in TEST for file in annotations[video]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--tags", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    project = Project(options.folder, progress)
    if not project.status().test.boxed_frames:
        prepare(project, options.data, options.frames, options.tags)
    start = time.perf_counter()
    project.train(seed=options.seed)
    cost = {
        "training_seconds": round(time.perf_counter() - start),
        "annotation_minutes": project.status().train.minutes,
    }
    print(json.dumps(project.evaluate().scores.to_json() | cost, indent=2))


if __name__ == "__main__":
    main()
