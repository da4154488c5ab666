"""Listing snapshots, and going back to one."""

import logging

from trocar.core.errors import ProjectError
from trocar.project.restoring import carry_protection
from trocar.project.snapshots import Snapshot, list_snapshots
from trocar.workflows.part import ProjectPart
from trocar.workflows.upkeep.cached import clear_cache

logger = logging.getLogger(__name__)


class Snapshots(ProjectPart):
    def history(self) -> list[Snapshot]:
        return list_snapshots(self._store.folder)

    def restore(self, number: int) -> Snapshot:
        """Go back to a snapshot, but for what has been hidden since. The present state becomes a snapshot too."""
        if not (snapshot := next((each for each in self.history() if each.number == number), None)):
            raise ProjectError(f"There is no snapshot {number} in {self._store.folder}. `trocar snapshots` lists them.")
        if not self._store.restore(snapshot.file, carry_protection):
            logger.warning(
                "Masks and out-of-body stretches could not be carried back to this snapshot. If any were marked "
                "since, mark them again before an export."
            )
        if not self._store.needs_upgrade():  # or else leave it fit for the release that wrote it
            clear_cache(self._store)
        return snapshot
