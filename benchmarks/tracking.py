"""HOTA, AP50, mean IoU and its Lipschitz K95 on densely boxed video, for both of our trackers and for ByteTrack.

    python benchmarks/tracking.py DATA [--model FOLDER]

DATA has the folders clip1 to clip3, each with a video and MOT ground truth. Without a model, a small student is
trained on the start of clip1. The tracker's constants were chosen on the rest of clip1 and on the synthetic scene.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peer_trackers import UNTRACKED, each_tracker

from trocar import Project, load_model
from trocar.cli.terminal import progress
from trocar.core.boxes import Boxes
from trocar.core.detector import Detector
from trocar.core.frames import FrameId
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.reading import read_labels
from trocar.media.discover import discover
from trocar.media.source import Source
from trocar.media.writing import encode_jpeg
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.scores import score
from trocar.metrics.stability import StabilityMeter
from trocar.metrics.tracking import score_tracks
from trocar.project.naming import picture_name

TRAINING_FRAMES, SIZE, STEPS = 140, 256, 150
SCORED = ("clip2", "clip3")


def read_clip(folder: Path) -> tuple[Source, list[str], dict[int, Boxes]]:
    [labels] = read_labels([folder / "gt" / "gt.txt"])
    truth = {picture.target.frame: picture.boxes for picture in labels.pictures}
    return discover([folder]).found[0].source, list(labels.classes), truth


def train(clip: Path, folder: Path) -> Detector:
    """From copies of the first frames, so that training cannot learn from the others, not even unlabelled."""
    source, classes, truth = read_clip(clip)
    boxed = [CocoPicture(picture_name(clip.name, n), source.size(), truth[n]) for n in range(TRAINING_FRAMES)]
    for frame, picture in source.pictures(range(TRAINING_FRAMES)):
        (folder / boxed[frame].file_name).write_bytes(encode_jpeg(picture, quality=95))
    write_coco(folder / "boxes.json", classes, boxed, "")
    project = Project(folder / "project", progress)
    project.add(folder)
    project.import_labels(folder / "boxes.json")
    project.train(size=SIZE, steps=STEPS, pool=0)
    return project.model()


def measure(model: Detector, clip: Path) -> Iterator[dict[str, object]]:
    source, classes, truth = read_clip(clip)
    frames = sorted(truth)
    pictures = [picture for _, picture in source.pictures(frames)]
    for name, found in each_tracker(model, source, frames).items():
        shown = [boxes.renamed(model.classes, classes) for boxes in found]
        meter, boxed = StabilityMeter(clip.name, classes, threshold=0), np.ones(len(classes), bool)
        scored = [
            ScoredFrame(FrameId(clip.name, frame), clip.name, float(source.times[frame]), truth[frame], boxed, boxes)
            for frame, boxes in zip(frames, shown, strict=True)
        ]
        for frame, picture in zip(scored, pictures, strict=True):
            meter.add(frame, picture)
        [result] = meter.result()
        figures = {"mean IoU": result.mean_iou, "boxes a frame": len(Boxes.join(shown)) / len(shown)}
        figures["AP50"] = score(scored, classes, threshold=0, resamples=0).map50
        figures |= {f"K95 by {k.distance}": k.percentiles[95] for k in result.lipschitz if k.pairing == "consecutive"}
        if name not in UNTRACKED:
            figures["HOTA"] = score_tracks({clip.name: ([truth[frame] for frame in frames], shown)}).overall.hota
            figures["tracks"] = len(set(Boxes.join(shown).tracks))
        yield {"clip": clip.name, "tracker": name} | {figure: round(value, 3) for figure, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model = load_model(options.model) if options.model else train(options.data / "clip1", Path(scratch))
        for clip in SCORED:
            print(*map(json.dumps, measure(model, options.data / clip)), sep="\n")


if __name__ == "__main__":
    main()
