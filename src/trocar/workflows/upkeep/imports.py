"""Listing imports, and undoing one."""

import logging

from trocar.core.errors import ProjectError
from trocar.project.imports import PastImport, delete_import, list_imports, marks_out_of_body
from trocar.workflows.part import ProjectPart
from trocar.workflows.upkeep.cached import clear_cache

logger = logging.getLogger(__name__)


class Imports(ProjectPart):
    def history(self) -> list[PastImport]:
        with self._store.reading() as db:
            return list_imports(db)

    def undo(self, number: int) -> None:
        """Leave the project as if the import had never been made."""
        from trocar.workflows.importing.version_1 import hand_on_repeated_labels  # `status` need not wait for it

        with self._store.writing(before="undo") as db:
            if number not in [each.number for each in list_imports(db)]:
                raise ProjectError(f"There is no import {number}. `trocar imports` lists them.")
            hand_on_repeated_labels(db, number)
            if marks_out_of_body(db, number):
                logger.warning("Import %d marked footage as out of body. What only it hid now shows again.", number)
            delete_import(db, number)
        clear_cache(self._store)
