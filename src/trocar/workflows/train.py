"""`train`: from the project's labels to a numbered model."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.models.device import Device
from trocar.models.loop import Run
from trocar.project.labels import class_names
from trocar.project.models import ModelEntry, adopt_model, find_model
from trocar.project.splits import Footage, footage, stretches
from trocar.project.store import Store
from trocar.runtime.card import FORMAT_VERSION, ModelCard, SeenVideo, Training
from trocar.workflows.effort import Effort
from trocar.workflows.examples import Example
from trocar.workflows.pool import pool_by_video
from trocar.workflows.recipes.default import train_default
from trocar.workflows.recipes.task import Outcome, Task
from trocar.workflows.settings import Settings

logger = logging.getLogger(__name__)


def train(store: Store, settings: Settings, progress: Progress) -> ModelEntry:
    """Run again after an interruption, it carries on where it stopped, unless labels or settings have changed."""
    with store.reading() as db:
        classes, parts = class_names(db), list(footage(db, "train"))
        videos = [_seen(part, stretches(db, part.video, "test")) for part in parts]
    effort = Effort.of(parts)
    if not effort.boxes:
        raise ProjectError(
            "No training frame has a box, and tags alone cannot say where an instrument is.\n"
            "Choose frames with `trocar select --frames 100`, box them, and `trocar import` the labels."
        )
    pool = [each for video in pool_by_video(parts, settings.pool) for each in video]
    revision = max(part.labels.revision for part in parts)
    _warn_of_unboxed(classes, pool)

    device = Device.best()
    with _run_folder(store, _digest(settings, classes, pool)) as folder, torch.random.fork_rng(devices=[]):
        logger.info(
            "Learning from %s, %d of them boxed (%s).", counted(len(pool), "frame"), effort.boxed_frames, device
        )
        torch.manual_seed(settings.seed)
        (folder / "model").mkdir(exist_ok=True)
        run = Run(device, settings.seed, folder, progress)
        architecture, steps, licence = _recipe(settings)(
            Task(store.folder, pool, len(classes), settings, run, folder / "model")
        )
        card = ModelCard(
            format_version=FORMAT_VERSION,
            trocar_version=version("trocar"),
            classes=classes,
            threshold=DEFAULT_THRESHOLD,
            architecture=architecture,
            training=Training(
                recipe=settings.recipe,
                seed=settings.seed,
                steps=steps,
                device=str(device),
                videos=videos,
                boxed_frames=effort.boxed_frames,
                tagged_frames=effort.tagged_frames,
                pool_frames=len(pool),
                annotation_minutes=effort.minutes,
                pretrained=not settings.bare,
            ),
            licence=licence,
        )
        card.write(folder / "model")
        with store.writing() as db:
            number = adopt_model(db, folder / "model", settings.recipe, revision, (video.operation for video in videos))
            return find_model(db, number)


def _recipe(settings: Settings) -> Callable[[Task], Outcome]:
    if settings.recipe == "yolov8n":
        from trocar.workflows.recipes.yolo import train_yolo

        return train_yolo
    return train_default


def _seen(part: Footage, blocks: Sequence[range]) -> SeenVideo:
    video, withheld = part.video, [(block.start, block.stop) for block in blocks]
    return SeenVideo(name=video.name, operation=video.operation, content_hash=video.content_hash, withheld=withheld)


def _warn_of_unboxed(classes: Sequence[str], pool: Sequence[Example]) -> None:
    boxed = {label for each in pool for label in each.known.boxes.objects.labels.tolist()}
    if unboxed := [name for label, name in enumerate(classes) if label not in boxed]:
        logger.warning("No training frame has a box of %s, so expect little there.", ", ".join(unboxed))


def _digest(settings: Settings, classes: Sequence[str], pool: Sequence[Example]) -> str:
    """Of everything that decides the weights."""
    digest = hashlib.sha256(repr((version("trocar"), settings, classes)).encode())
    for each in pool:
        digest.update(
            json.dumps((each.pictures_key, each.frame, astuple(each.known)), default=np.ndarray.tolist).encode()
        )
    return digest.hexdigest()[:16]


@contextmanager
def _run_folder(store: Store, digest: str) -> Iterator[Path]:
    """A folder for the checkpoints of exactly these inputs. A finished run clears away all unfinished ones."""
    runs = store.folder / "unfinished"
    folder = runs / digest
    try:
        with FileLock(store.folder / ".training.lock", blocking=False):
            if folder.exists():
                logger.info("Carrying on from where the last run stopped.")
            folder.mkdir(parents=True, exist_ok=True)
            yield folder
            shutil.rmtree(runs)
    except Timeout as error:
        raise ProjectError(f"Another training is running in {store.folder}. Wait for it, or stop it.") from error
