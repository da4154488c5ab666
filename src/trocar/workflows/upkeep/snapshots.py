"""Listing snapshots, and going back to one."""

from dataclasses import dataclass

from trocar.core.errors import ProjectError
from trocar.project.snapshots import Snapshot, list_snapshots
from trocar.project.store import Store
from trocar.workflows.upkeep.cached import clear_cache


@dataclass(frozen=True)
class Snapshots:
    _store: Store

    def history(self) -> list[Snapshot]:
        return list_snapshots(self._store.folder)

    def restore(self, number: int) -> Snapshot:
        """Go back to a snapshot. The present state becomes one too, so this can be taken back."""
        for snapshot in self.history():
            if snapshot.number == number:
                self._store.restore(snapshot.file)
                if not self._store.needs_upgrade():  # or else leave it fit for the release that wrote it
                    clear_cache(self._store)
                return snapshot
        raise ProjectError(f"There is no snapshot {number} in {self._store.folder}. `trocar snapshots` lists them.")
