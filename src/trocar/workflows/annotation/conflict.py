"""Refusing an edit that was made on labels which have changed since."""

from collections.abc import Sequence

from trocar.core.errors import ProjectError
from trocar.project.classes import present_names
from trocar.project.labels import class_names
from trocar.project.store import Transaction


class StaleEditError(ProjectError):
    """The page keeps its edit, and its user decides which version stands."""


def check_classes(db: Transaction, seen: Sequence[str], overwrite: bool) -> None:
    """An edit may overrule a new class, of which it then says nothing, but not a merge, which renumbers them."""
    names = class_names(db)
    if not seen or present_names(db, seen) != names[: len(seen)]:
        raise ProjectError("The edit was made for other classes than the project now has. Reload the page.")
    if len(seen) < len(names) and not overwrite:
        raise StaleEditError("A class was added elsewhere.")
