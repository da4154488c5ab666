"""Listing snapshots, and going back to one."""

import logging
from contextlib import suppress

from trocar.core.errors import ProjectError
from trocar.project.redaction import Redaction
from trocar.project.snapshots import Snapshot, list_snapshots
from trocar.project.videos import Video, list_videos
from trocar.workflows.part import ProjectPart
from trocar.workflows.upkeep.cached import clear_cache

logger = logging.getLogger(__name__)


class Snapshots(ProjectPart):
    def history(self) -> list[Snapshot]:
        return list_snapshots(self._store.folder)

    def restore(self, number: int) -> Snapshot:
        """Go back to a snapshot. The present state becomes one too, so this can be taken back."""
        if not (snapshot := next((each for each in self.history() if each.number == number), None)):
            raise ProjectError(f"There is no snapshot {number} in {self._store.folder}. `trocar snapshots` lists them.")
        before = {(video.content_hash, video.size): hidden for video, hidden in self._hidden().items()}
        self._store.restore(snapshot.file)
        if not self._store.needs_upgrade():  # or else leave it fit for the release that wrote it
            clear_cache(self._store)
        for video, hidden in self._hidden().items():
            if not hidden.covers(before.get((video.content_hash, video.size), hidden)):
                logger.warning(
                    "%s had masks or out-of-body stretches that this snapshot lacks. Mark them again before it is "
                    "exported.",
                    video.name,
                )
        return snapshot

    def _hidden(self) -> dict[Video, Redaction]:
        """Nothing, of a store that is damaged or of another release."""
        with suppress(ProjectError):
            self._store.refuse_loss()
            if not self._store.needs_upgrade():
                with self._store.reading() as db:
                    return {video: Redaction.of_video(db, video) for video in list_videos(db)}
        return {}
