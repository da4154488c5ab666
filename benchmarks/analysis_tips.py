"""How far the point that `analyze` follows is from the labelled tip, and how their path lengths compare.

    python benchmarks/analysis_tips.py MODEL CLIPS KEYPOINTS

CLIPS is as for `tracking.py`, and KEYPOINTS has COCO keypoints for each, such as `clip2.json`. The tip is midway
between the two jaw tips. Both paths go through the labelled frames only. The point was chosen on clip 1.
"""

import argparse
import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tracking import SCORED

from trocar import load_model
from trocar.core.choices import DEFAULT_FPS, DEFAULT_RATE
from trocar.core.progress import silent
from trocar.media.names import frame_of
from trocar.metrics.visits import visits_in
from trocar.project.store import Store
from trocar.runtime.smoothing import interpolate
from trocar.workflows.analysis.footage import find_footage
from trocar.workflows.analysis.looks import Finder, look_at


def measure(finder: Finder, clip: Path, labels: Path, scratch: Path) -> dict[str, object]:
    """For a clip with one instrument."""
    [footage], _ = find_footage(Store(scratch), [clip], None, DEFAULT_FPS)
    [looks] = look_at([footage.spans(DEFAULT_RATE)], finder, scratch, silent)
    classes = finder.detector.classes
    video = footage.tracked(looks, classes, finder.detector.keypoints, finder.threshold, range(len(classes)))
    visit = max(visits_in(video, *video.stretches, 0), key=lambda visit: visit.end - visit.start)

    coco = json.loads(labels.read_text(encoding="utf-8"))
    frames = {image["id"]: frame_of(image["file_name"])[1] for image in coco["images"]}
    marked = sorted(coco["annotations"], key=lambda each: frames[each["image_id"]])
    times = np.array([frames[each["image_id"]] for each in marked]) / footage.source.fps
    points = np.reshape([each["keypoints"] for each in marked], (-1, 4, 3))[..., :2]
    boxes, tips = np.array([each["bbox"] for each in marked]), points[:, :2].mean(axis=1)
    followed = video.field[:2] + interpolate(times, visit.motion.times, visit.motion.places) / video.in_diagonals(1)

    def against_the_tips(points: np.ndarray) -> dict[str, float]:
        errors = np.hypot(*(points - tips).T)
        path = sum(map(math.dist, points, points[1:], strict=False)) / sum(map(math.dist, tips, tips[1:], strict=False))
        return {
            "median px": round(np.median(errors), 1),
            "within 20 px": round(np.mean(errors <= 20), 2),
            "path": round(path, 3),
        }

    return {
        "clip": clip.name,
        "side": visit.side,
        "labelled side": "left" if np.median(points[:, 3, 0] - tips[:, 0]) < 0 else "right",
        "followed point": against_the_tips(followed),
        "centre of the true box": against_the_tips(boxes[:, :2] + boxes[:, 2:] / 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "clips", "keypoints"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    options = parser.parse_args()
    finder = Finder.of(load_model(options.model), None)
    with TemporaryDirectory() as scratch:
        for clip in SCORED:
            print(json.dumps(measure(finder, options.clips / clip, options.keypoints / f"{clip}.json", Path(scratch))))


if __name__ == "__main__":
    main()
