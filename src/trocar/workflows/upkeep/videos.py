"""Removing, relinking and grouping videos.

`status` comes through here, so whatever brings in FFmpeg is imported where it is needed.
"""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.choices import AnyPath
from trocar.core.errors import MediaError
from trocar.project.naming import operation_name
from trocar.project.store import Transaction
from trocar.project.videos import (
    Video,
    delete_video,
    find_videos,
    list_videos,
    open_source,
    possibly_changed,
    present_operations,
    read_video,
)
from trocar.workflows.part import ProjectPart
from trocar.workflows.upkeep.cached import clear_cache

if TYPE_CHECKING:
    from trocar.workflows.videos.grouping import Placement


@dataclass(frozen=True)
class Relinked:
    videos: list[Video]
    failures: list[MediaError]
    """One for each video that is still gone or changed."""


class Videos(ProjectPart):
    def problems(self) -> dict[str, str]:
        """By name, the videos whose files are gone or have changed, and what to do about it."""
        with self._store.surveying() as db:
            sources = {video.name: open_source(db, video) for video in possibly_changed(db)}
        return {name: source.problem for name, source in sources.items() if source.problem}

    def relink(self, *paths: AnyPath) -> Relinked:
        """Look for those videos among files and folders, by content. Nothing else there is added."""
        from trocar.media.discover import discover
        from trocar.workflows.videos.registry import relink

        if not (lost := self.problems()):
            return Relinked([], [])
        discovery = discover([Path(path) for path in paths])
        if not discovery.found and discovery.failures:
            raise discovery.failures[0]
        sources = {found.source.content_hash(): found.source for found in reversed(discovery.found)}
        with self._store.writing() as db:
            found = [video for video in list_videos(db) if video.name in lost and video.content_hash in sources]
            for video in found:
                relink(db, video, sources[video.content_hash])
                del lost[video.name]
            failures = [MediaError(f"{name} was not found there. {problem}") for name, problem in lost.items()]
            return Relinked([read_video(db, video.id) for video in found], failures)

    def remove(self, *names: str) -> list[Video]:
        """Forget videos or whole operations, with their labels and cached data. The files stay where they are."""
        with self._store.writing(before="remove") as db:
            videos = _named(db, names)
            for video in videos:
                delete_video(db, video)
        clear_cache(self._store)
        return videos

    def group(self, *names: str, operation: str) -> list[Video]:
        """Make videos, or the videos of operations, parts of one operation."""
        from trocar.workflows.videos.grouping import Placement

        with self._store.writing(before="group") as db:
            return _place(db, [Placement(video, operation_name(operation)) for video in _named(db, names)])

    def group_by_table(self, table: AnyPath) -> list[Video]:
        """Set operations and splits from a table with the columns `path`, `operation` and perhaps `split`."""
        from trocar.workflows.videos.grouping import read_table

        with self._store.writing(before="group") as db:
            return _place(db, read_table(Path(table), list_videos(db)))

    def proposed_groups(self) -> list[Placement]:
        """The operations that folders and numbering suggest."""
        from trocar.workflows.videos.grouping import propose

        with self._store.reading() as db:
            return propose(list_videos(db))

    def group_as_proposed(self) -> list[Video]:
        from trocar.workflows.videos.grouping import propose

        with self._store.writing(before="group") as db:
            return _place(db, propose(list_videos(db)))


def _named(db: Transaction, names: Sequence[str]) -> list[Video]:
    videos = list_videos(db)
    return list(dict.fromkeys(video for name in names for video in find_videos(videos, name)))


def _place(db: Transaction, placements: Sequence[Placement]) -> list[Video]:
    from trocar.workflows.videos.grouping import regroup

    spelling = present_operations(db, [placement.operation for placement in placements])
    regroup(db, [placement._replace(operation=spelling[placement.operation]) for placement in placements])
    return [read_video(db, placement.video.id) for placement in placements]
