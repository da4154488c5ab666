"""Whether a model's confidence on an operation that it never saw, which needs no labels, follows its true score there.

    python benchmarks/confidence.py DATA DIR

DATA and DIR are as for `held_out_operations.py`, whose project it shares. In each of five folds, a quick teacher learns
from two of the five training operations and is asked about the other three.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from held_out_operations import SPLIT, annotations, prepare
from scipy.stats import spearmanr

from trocar import Project
from trocar.cli.terminal import progress
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.formats.reading import read_labels
from trocar.media.names import frame_of
from trocar.metrics.scores import score
from trocar.project.labels import class_names
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.runtime.confidence import POOR, Confidence
from trocar.training.options import TrainOptions
from trocar.training.pool import pool_by_video
from trocar.workflows.study.out_of_fold import Fit


def operations(data: Path, project: Path) -> Iterator[tuple[float, float]]:
    """For each operation of each fold, the relative confidence and the true mAP50."""
    with Store(project).surveying() as db:
        classes, parts = class_names(db), list(footage(db, "train"))
    [labels] = read_labels(annotations(data, SPLIT[0]))
    truth = {frame_of(str(each.target)): each.boxes.renamed(labels.classes, classes) for each in labels.pictures}
    pool = [each for video in pool_by_video(parts, len(truth)) for each in video]
    for fold in range(len(parts)):
        train = [parts[fold], parts[fold - 2]]
        found = dict(Fit(project, classes, train, pool, TrainOptions(seed=fold)).detect(progress))
        seen = [part.video for part in train]
        usual = Confidence(boxes for each, boxes in found.items() if each.video in seen).value
        for video in (part.video for part in parts if part.video not in seen):
            frames = [
                replace(each.scored(boxes), truth=truth[video.name, each.frame], boxed=np.ones(len(classes), bool))
                for each, boxes in found.items()
                if each.video == video
            ]
            share = Confidence(each.found for each in frames).value / usual
            map50 = score(frames, classes, DEFAULT_THRESHOLD, resamples=0).map50
            print(f"fold {fold}, {video.name}: confidence {share:.2f}, mAP50 {100 * map50:.1f}", flush=True)
            yield share, map50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="DIR")
    given = parser.parse_args()
    project = Project(given.folder / "project", progress)
    if not project.status().train.boxed_frames:
        options = SimpleNamespace(
            rounds=1, data=given.data, frames=100, tags=True, wrong_tags=0, strategy="auto", seed=0
        )
        prepare(project, annotations(given.data, SPLIT[0]), options)
    shares, scores = np.array([*operations(given.data, project.folder)]).T
    print(f"Spearman's rank correlation: {spearmanr(shares, scores).statistic:.2f}")
    for name, rows in (("Called poor", shares < POOR), ("The others", shares >= POOR)):
        print(f"{name}: {rows.sum()} operations, with a mean mAP50 of {100 * scores[rows].mean():.1f}")


if __name__ == "__main__":
    main()
