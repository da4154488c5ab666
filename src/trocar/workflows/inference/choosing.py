"""Which model a caller means. It imports no runtime, so that a mistake is reported at once."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trocar.core.choices import AnyPath
from trocar.core.errors import ProjectError
from trocar.project.models import ModelEntry, find_model, in_present_terms, list_models
from trocar.project.store import Store
from trocar.workflows.arguments import as_path

if TYPE_CHECKING:
    from trocar.workflows.inference.loading import SavedModel

type AnyModel = int | AnyPath | ModelEntry | SavedModel
type ModelChoice = AnyModel | None
"""A model, its number in the project or its folder, or None for the project's latest."""


class Chosen(NamedTuple):
    folder: Path
    number: int | None = None
    """If it is one of the project's."""

    def in_present_terms(self, store: Store) -> SavedModel:
        """The model, knowing classes and operations by the names that they have now."""
        from trocar.workflows.inference.loading import load_model

        model = load_model(self.folder)
        with store.reading() as db:
            model.card = in_present_terms(db, model.card)
        return model


def choose_model(store: Store, model: ModelChoice) -> Chosen:
    if isinstance(model, str | PathLike):
        return Chosen(as_path(model).resolve())
    if not store.file.exists():
        if not isinstance(model, int | None):
            return Chosen(model.folder)
        store.refuse_loss()
        raise ProjectError(f"There is no project in {store.folder} to take a model from. Give one: --model FOLDER.")
    with store.reading() as db:
        if isinstance(model, int | None):
            entry = find_model(db, model)
            return Chosen(entry.folder, entry.number)
        numbers = {entry.folder: entry.number for entry in list_models(db)}
    return Chosen(model.folder, numbers.get(model.folder))
