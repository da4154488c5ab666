"""A project's numbered models, and the scores that they got."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.errors import ModelError
from trocar.core.keypoints import KeypointSchema
from trocar.project.classes import present_names
from trocar.project.store import Transaction
from trocar.project.videos import operations_by_content

if TYPE_CHECKING:
    from trocar.runtime.card import ModelCard


@dataclass(frozen=True)
class Score:
    map: float | None
    map50: float | None
    presence_map: float | None
    caveats: list[str]
    """What weakens it. Show them wherever it is shown."""
    report: Path | None


@dataclass(frozen=True)
class ModelEntry:
    number: int
    recipe: str
    folder: Path
    last_revision: int
    """Of the labels that it learned from, or `NO_REVISION` if some of them have been taken back."""
    operations: list[str]
    """Those that it trained on."""
    score: Score | None
    """From its latest evaluation, if there was one."""

    @property
    def map50(self) -> float | None:
        return self.score.map50 if self.score else None

    @property
    def qualifiers(self) -> list[str]:
        """What must be said beside its score. Only the papers' recipes have any, so only their cards are read."""
        if self.recipe not in ("default", "accurate", "teacher"):
            from trocar.runtime.card import ModelCard

            with suppress(ModelError):  # a user may have deleted the folder
                return ModelCard.read(self.folder).training.qualifiers
        return []


def list_models(db: Transaction) -> list[ModelEntry]:
    """Oldest first."""
    operations = "SELECT name FROM operations JOIN model_operations ON operation_id = id WHERE model_id = ?"
    return [
        ModelEntry(n, recipe, _folder(db, n), revision, db.column(operations, n), _latest_score(db, n))
        for n, recipe, revision in db.execute("SELECT id, recipe, last_revision FROM models ORDER BY id")
    ]


def _latest_score(db: Transaction, number: int) -> Score | None:
    query = "SELECT map, map50, presence_map, caveats, report FROM evaluations WHERE model_id = ? ORDER BY id DESC"
    if (row := db.execute(query, (number,)).fetchone()) is None:
        return None
    map_, map50, presence_map, caveats, report = row
    unknown = ["An earlier Trocar gave this score, with a weaker leakage check. Run `trocar evaluate` again."]
    return Score(map_, map50, presence_map, json.loads(caveats) if caveats else unknown, report and db.folder / report)


def find_model(db: Transaction, number: int | None) -> ModelEntry:
    """By default, the latest."""
    models = {model.number: model for model in list_models(db)}
    if not models:
        raise ModelError(f"The project in {db.folder} has no model yet. Run `trocar train`.")
    if number is not None and number not in models:
        raise ModelError(f"There is no model {number}. Choose from {', '.join(map(str, models))}.")
    return models[number or max(models)]


def adopt_model(db: Transaction, written: Path, recipe: str, last_revision: int, operations: Iterable[str]) -> int:
    """Give a finished model's folder the next number, and move it into place.

    A number whose folder is taken is passed over. That folder may be a user's, or a model of an earlier store.
    """
    [latest] = db.column("SELECT coalesce(max(id), 0) FROM models")
    number = next(number for number in count(latest + 1) if not _folder(db, number).exists())
    db.insert("models", id=number, recipe=recipe, last_revision=last_revision)
    db.executemany(
        "INSERT INTO model_operations SELECT ?, id FROM operations WHERE name = ?",
        [(number, name) for name in set(operations)],
    )
    folder = _folder(db, number)
    folder.parent.mkdir(exist_ok=True)
    shutil.move(written, folder)
    return number


def record_evaluation(db: Transaction, number: int, score: Score) -> None:
    """A report within the project is found again when the project moves."""
    path = score.report and db.stored_path(score.report.resolve())
    db.insert("evaluations", model_id=number, **asdict(score) | {"caveats": json.dumps(score.caveats), "report": path})


def in_present_terms(db: Transaction, card: ModelCard) -> ModelCard:
    """A model's card with the names that its classes and operations have now in this project."""
    card = card.with_operations(operations_by_content(db))
    classes, schema = present_names(db, card.classes), KeypointSchema.of(card.classes, card.keypoints)
    keypoints: dict[str, list[str]] = {}
    for name, points in zip(classes, schema.by_class, strict=True):
        if keypoints.setdefault(name, [*points]) != [*points]:  # after a merge; all of them keep the columns in order
            keypoints[name] = [*schema.names]
    return card.model_copy(update={"classes": classes, "keypoints": {k: each for k, each in keypoints.items() if each}})


def _folder(db: Transaction, number: int) -> Path:
    return db.folder / "models" / f"{number:03d}"
