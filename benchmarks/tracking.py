"""What tracking does to mean IoU and to its Lipschitz K95 over consecutive frames, on densely boxed video.

    python benchmarks/tracking.py DATA [--model FOLDER]

DATA has the folders clip1 to clip3, each with a video and MOT ground truth. Without a model, a small student is
trained on the start of clip1. The tracker's constants were chosen on the rest of clip1 and on the synthetic scene.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trocar import Project, load_model
from trocar.cli.terminal import progress
from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.detector import Detector
from trocar.core.frames import FrameId
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.reading import read_labels
from trocar.media.discover import discover
from trocar.media.source import Source
from trocar.media.writing import encode_jpeg
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.stability import StabilityMeter
from trocar.project.naming import picture_name
from trocar.workflows.inference.detect import Predictor, detect_stream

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


def measure(model: Detector, clip: Path, track: bool) -> dict[str, float]:
    source, classes, truth = read_clip(clip)
    predictor, meter, shown = Predictor(model, None, track), StabilityMeter(clip.name, classes, threshold=0), []
    for frame, picture, boxes in detect_stream(model, source.pictures(sorted(truth)), predictor.floor):
        time = float(source.times[frame])
        shown.append(predictor.follow(boxes, time, Size.of(picture)).renamed(model.classes, classes))
        boxed = np.ones(len(classes), bool)
        meter.add(ScoredFrame(FrameId(clip.name, frame), clip.name, time, truth[frame], boxed, shown[-1]), picture)
    [result] = meter.result()
    figures = {"mean IoU": result.mean_iou, "boxes a frame": len(Boxes.join(shown)) / len(shown)}
    figures |= {f"K95 by {k.distance}": k.percentiles[95] for k in result.lipschitz if k.pairing == "consecutive"}
    if track:
        figures["tracks"] = len(set(Boxes.join(shown).tracks))
    return {name: round(value, 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model = load_model(options.model) if options.model else train(options.data / "clip1", Path(scratch))
        for clip in SCORED:
            for track in (False, True):
                print(json.dumps({"clip": clip, "tracked": track} | measure(model, options.data / clip, track)))


if __name__ == "__main__":
    main()
