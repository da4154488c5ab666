"""Renaming and merging classes."""

from dataclasses import dataclass

from trocar.core.errors import ProjectError
from trocar.core.labels import class_key
from trocar.project.classes import merge_class, rename_class
from trocar.project.labels import class_names
from trocar.project.store import Store, Transaction


@dataclass(frozen=True)
class Classes:
    _store: Store

    def rename(self, old: str, new: str) -> None:
        """Label files and models that use the old name go on working."""
        if not class_key(new):
            raise ProjectError("A class's name cannot be empty. Give it one.")
        with self._store.writing() as db:
            rename_class(db, _class_named(db, old), new.strip())

    def merge(self, *names: str, into: str) -> None:
        """Give `into` the boxes and tags of the other classes, which then cease to exist."""
        with self._store.writing(before="merge") as db:
            into = _class_named(db, into)
            if not (others := {_class_named(db, name) for name in names} - {into}):
                raise ProjectError(f"{into} cannot be merged into itself. Name another class.")
            for name in sorted(others):
                merge_class(db, name, into)


def _class_named(db: Transaction, name: str) -> str:
    names = class_names(db)
    for each in names:
        if class_key(each) == class_key(name):
            return each
    raise ProjectError(f"There is no class {name}. The project has {', '.join(names) or 'none'}.")
