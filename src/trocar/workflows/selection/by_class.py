"""`select --class`: frames that show one class, for when a score says that it is the weak one."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.core.progress import Progress
from trocar.core.tags import PRESENT
from trocar.core.words import counted
from trocar.project.labels import class_names
from trocar.project.queue import QueuedFrame, is_taken, replace_queue
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.workflows.selection.select import Budget

logger = logging.getLogger(__name__)

_POOL = 600


def select_class(store: Store, budget: Budget, name: str, seed: int, progress: Progress) -> list[QueuedFrame]:
    """Each video gives as many as the next, evenly spaced among its frames that show the class."""
    with store.surveying() as db:
        classes, parts = class_names(db), list(footage(db, "train"))
        free = [~is_taken(db, part) for part in parts]
    if class_key(name) not in (keys := [class_key(each) for each in classes]):
        raise ProjectError(f"There is no class called {name}. `trocar status` lists them.")
    if parts and not any(rows.any() for rows in free):
        raise ProjectError(f"Every training frame has boxes already. Add an operation that shows {name}.")
    label, count = keys.index(class_key(name)), budget.count(parts)
    showing = [
        rows & (part.labels.tags(part.frames)[:, label] == PRESENT) for part, rows in zip(parts, free, strict=True)
    ]
    boxed = any(label in boxes.objects.labels for part in parts for boxes in part.labels.boxes.values())
    if boxed and sum(rows.sum() for rows in showing) < count:
        seen = _seen_by_teacher(store.folder, parts, label, seed, progress)
        showing = [tagged | (found & rows) for tagged, found, rows in zip(showing, seen, free, strict=True)]
    if not any(rows.any() for rows in showing):
        raise ProjectError(f"No unboxed training frame is known to show {name}. Tag it in `trocar annotate` first.")

    queue: list[QueuedFrame] = []
    videos = sorted(zip(parts, showing, strict=True), key=lambda pair: pair[1].sum())
    for done, (part, rows) in enumerate(videos):
        frames = part.frames[rows].tolist()
        share = min(len(frames), (count - len(queue)) // (len(videos) - done))
        queue += [
            QueuedFrame(part.video.name, frames[(2 * n + 1) * len(frames) // (2 * share)], 0) for n in range(share)
        ]
    if len(queue) < count:
        logger.warning("Only %s without boxes seem to show %s.", counted(len(queue), "frame"), name)
    with store.writing() as db:
        replace_queue(db, "train", queue)
    return queue


def _seen_by_teacher(project: Path, parts: Sequence[Footage], label: int, seed: int, progress: Progress) -> list[Bools]:
    from trocar.training.pool import pool_by_video
    from trocar.workflows.selection.uncertainty import uncertain_instances

    pool, frames = [each for video in pool_by_video(parts, _POOL) for each in video], defaultdict(list)
    instances = uncertain_instances(project, pool, parts[0].labels.classes, seed, progress)
    for row in instances.rows[instances.labels == label]:
        frames[pool[row].video].append(pool[row].frame)
    return [np.isin(part.frames, frames[part.video]) for part in parts]
