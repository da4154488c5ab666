"""The quick teacher's view of the labelled frames."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trocar.core.boxes import Boxes
from trocar.core.choices import Split
from trocar.core.progress import Progress
from trocar.metrics.bootstrap import rows_by
from trocar.project.frames import LabelledFrame, thinned
from trocar.project.splits import Footage
from trocar.training.options import TrainOptions
from trocar.workflows.study.out_of_fold import MOST_FRAMES, QUICK_STEPS, Fit, run_fits, without

_FOLDS = 3
_BLOCK_SECONDS = 2
_LEAST_BLOCKS = 30
_MOST_STEPS = 1000
_MOST_TAGGED = 1000


def predictions(
    project: Path,
    classes: list[str],
    train: Sequence[Footage],
    frames: Sequence[LabelledFrame],
    split: Split,
    options: TrainOptions,
    progress: Progress,
) -> dict[LabelledFrame, Boxes]:
    """Training frames are dealt into folds in short blocks, which keep a mistake that lasts a moment in one fold.

    A teacher that knows the rest of the operation is a far better judge than one that does not, and this is no score.
    """
    boxed = thinned([each for each in frames if each.known.boxed.any()], MOST_FRAMES)
    kept = {*boxed, *thinned([each for each in frames if not each.known.boxed.any()], _MOST_TAGGED)}
    asked, known = [each for each in frames if each in kept], sum(len(part.labels.boxes) for part in train)
    options = replace(options, steps=options.steps or min(max(known, QUICK_STEPS), _MOST_STEPS))
    if split == "test":
        return run_fits([Fit(project, classes, train, asked, options)], progress)[0]

    fits = []
    for fold in _dealt(frames):
        left_out = defaultdict(list)
        for each in fold:
            left_out[each.video].append(each.frame)
        parts = [rest for part in train if len((rest := without(part, left_out[part.video])).frames)]
        fits.append(Fit(project, classes, parts, [each for each in fold if each in kept], options))
    return {each: boxes for found in run_fits(fits, progress) for each, boxes in found.items()}


def _dealt(frames: Sequence[LabelledFrame]) -> list[list[LabelledFrame]]:
    """Blocks with objects are dealt first, so that every fold leaves some to learn from."""

    def has_objects(rows: Sequence[int]) -> bool:
        return any(frames[row].known.boxes.objects for row in rows)

    blocks = [rows.tolist() for rows in rows_by((each.video, each.time // _BLOCK_SECONDS) for each in frames).values()]
    if sum(map(has_objects, blocks)) < _LEAST_BLOCKS:
        blocks = [[row] for row in range(len(frames))]
    blocks.sort(key=has_objects, reverse=True)
    return [[frames[row] for row in sorted(row for rows in blocks[n::_FOLDS] for row in rows)] for n in range(_FOLDS)]
