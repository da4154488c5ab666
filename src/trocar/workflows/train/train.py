"""`train`: from the project's labels to a numbered model."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from trocar.core.choices import AnyPath
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.media.owned import clear_work_folders, work_folder
from trocar.project.labels import class_names
from trocar.project.models import ModelEntry, adopt_model, find_model, in_present_terms
from trocar.project.splits import Footage, footage, stretches
from trocar.project.store import Store, Transaction
from trocar.runtime.card import ModelCard, SeenVideo
from trocar.training.options import TrainOptions
from trocar.training.starting_point import StartingPoint
from trocar.training.trainer import Trainer
from trocar.workflows.inference.loading import load_model

logger = logging.getLogger(__name__)


def train(store: Store, options: TrainOptions, progress: Progress) -> ModelEntry:
    """Run again after an interruption, it carries on where it stopped, unless labels or options have changed."""
    with store.surveying() as db:
        classes, parts = class_names(db), list(footage(db, "train"))
        videos = [_seen(part, stretches(db, part.video, "test")) for part in parts]
        start = None if options.from_ is None else _starting_point(db, options.from_, classes)
    if start:
        videos, options = [*start.card.training.videos, *videos], _as_before(options, start.card)
    trainer = Trainer(store.folder, classes, parts, options, start)
    revision = max(part.labels.revision for part in parts)
    with _run_folder(store, trainer.digest) as folder:
        model = trainer.run(folder, videos, progress)
        with store.writing() as db:
            number = adopt_model(db, model, options.recipe, revision, (video.operation for video in videos))
            return find_model(db, number)


def _starting_point(db: Transaction, model: int | AnyPath, classes: Sequence[str]) -> StartingPoint:
    loaded = load_model(folder := find_model(db, model).folder if isinstance(model, int) else Path(model))
    loaded.card = in_present_terms(db, loaded.card)
    return StartingPoint(folder, loaded, classes)


def _as_before(options: TrainOptions, earlier: ModelCard) -> TrainOptions:
    """An adapted student stays the kind of model that it was, unless the options ask for another."""
    if earlier.architecture.network != "student" or options.recipe != "default" or options.backbone:
        return options
    return replace(options, recipe=earlier.training.recipe, backbone=earlier.architecture.backbone)


def _seen(part: Footage, blocks: Sequence[range]) -> SeenVideo:
    video, withheld = part.video, [(block.start, block.stop) for block in blocks]
    return SeenVideo(operation=video.operation, content_hash=video.content_hash, withheld=withheld)


@contextmanager
def _run_folder(store: Store, digest: str) -> Iterator[Path]:
    """A folder for the checkpoints of exactly these inputs. A finished run clears away all unfinished ones."""
    runs = store.folder / "unfinished"
    folder = runs / digest
    try:
        with FileLock(store.folder / ".training.lock", blocking=False):
            if any(folder.glob("checkpoint.pt")) or any(folder.glob("*.safetensors")):
                logger.info("Carrying on from where the last run stopped.")
            yield work_folder(folder)
            clear_work_folders(runs)
    except Timeout as error:
        raise ProjectError(f"Another training is running in {store.folder}. Wait for it, or stop it.") from error
