"""Tracks and `analyze` against the synthetic scene's truth, on clips whose two graspers cross.

    python benchmarks/analysis_scene.py MODEL [--clips 8]

MODEL is the demo's, `trocar-demo/models/001`. The clips are the first with a crossing from seed 200 on: training has
seeds 0 to 3, and the constants were chosen below 200. The true path is that of the true tip on every frame, unfiltered
and free of the camera's sway, and the true idle time is where that tip is slower than the idle speed.
"""

import argparse
import json
import math
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peer_trackers import each_tracker

from trocar import Project, load_model
from trocar.core.boxes import Boxes
from trocar.core.choices import DEFAULT_RATE
from trocar.core.frames import FrameId
from trocar.demo.scene import CLASSES, DEFAULT_SIZE, Scene, Tip
from trocar.media.video import VideoFile
from trocar.media.writing import VideoWriter
from trocar.metrics.frames import ScoredFrame
from trocar.metrics.motion import IDLE_SPEED
from trocar.metrics.outcomes import judge

FPS, FRAMES, FIRST_SEED = 25, 375, 200
SIDES = ("left", "right")


def crossing_scenes() -> Iterator[tuple[Scene, list[list[Tip]]]]:
    for scene in map(Scene, count(FIRST_SEED)):
        tips = [scene.tips(frame / FPS) for frame in range(FRAMES)]
        if any(a.in_view and b.in_view and a.tool == b.tool and a.place[0] > b.place[0] for a, b in tips):
            yield scene, tips


def film(scene: Scene, path: Path) -> list[Boxes]:
    truth = []
    with VideoWriter(path, scene.size, FPS) as writer:
        for frame in range(FRAMES):
            picture, boxes = scene.render(frame / FPS)
            writer.write(picture)
            truth.append(boxes)
    return truth


def true_totals(tips: list[Tip]) -> np.ndarray:
    """One hand's seconds, path and idle seconds, while it holds a grasper in view."""
    places = np.array([tip.place for tip in tips]) / math.hypot(*DEFAULT_SIZE)
    shown = np.array([tip.in_view and tip.tool == "grasper" for tip in tips])
    steps, speeds = np.hypot(*np.diff(places, axis=0).T), np.hypot(*np.gradient(places, 1 / FPS, axis=0).T)
    return np.array([shown.sum() / FPS, steps[shown[1:] & shown[:-1]].sum(), (speeds[shown] < IDLE_SPEED).sum() / FPS])


def figures(totals: np.ndarray) -> dict[str, float]:
    seconds, path, idle = totals.tolist()
    return {"seconds": seconds, "path": path, "speed": path / seconds, "idle seconds": idle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--clips", type=int, default=8)
    options = parser.parse_args()
    model, scenes = load_model(options.model), list(islice(crossing_scenes(), options.clips))
    with TemporaryDirectory() as scratch:
        videos = [Path(scratch, f"scene{number}.mp4") for number in range(len(scenes))]
        truth = [boxes for (scene, _), video in zip(scenes, videos, strict=True) for boxes in film(scene, video)]
        tracked = [each_tracker(model, VideoFile.scan(video), range(FRAMES)) for video in videos]
        project = Project(scratch)
        analyses = {rate: project.analyze(*videos, model=options.model, rate=rate) for rate in (FPS, DEFAULT_RATE)}

    for name in tracked[0]:
        found = [boxes.renamed(model.classes, CLASSES) for clip in tracked for boxes in clip[name]]
        boxed, pairs = np.ones(len(CLASSES), bool), enumerate(zip(truth, found, strict=True))
        outcomes = judge([ScoredFrame(FrameId("", n), "", 0, a, boxed, b) for n, (a, b) in pairs], len(CLASSES), 0)
        counts = {each: outcomes.counts(label=label) for label, each in enumerate(CLASSES)}
        shares = {each: [round(100 * own.precision, 1), round(100 * own.recall, 1)] for each, own in counts.items()}
        print(json.dumps({"tracker": name, "precision and recall": shares}))
    for rate, analysis in analyses.items():
        for hand, side in enumerate(SIDES):
            rows = [row for row in analysis.instruments if (row["class"], row["side"]) == ("grasper", side)]
            totals = [[r["seconds_in_view"], r["path_length"], r["idle_share"] * r["seconds_in_view"]] for r in rows]
            ours = figures(np.nansum(totals, axis=0))
            true = figures(sum(true_totals([both[hand] for both in tips]) for _, tips in scenes))
            errors = {
                name: f"{ours[name]:.3g} for {true[name]:.3g}, {ours[name] / true[name] - 1:+.1%}" for name in true
            }
            print(json.dumps({"rate": rate, "grasper": side} | errors))


if __name__ == "__main__":
    main()
