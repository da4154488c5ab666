"""Looking after a project: its videos, classes, imports and snapshots. Whatever destroys takes a snapshot first.

`status` comes through here, so whatever brings in FFmpeg is imported where it is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.choices import AnyPath
from trocar.core.errors import MediaError, ProjectError
from trocar.core.labels import class_key
from trocar.project.classes import merge_class, rename_class
from trocar.project.imports import PastImport, delete_import, list_imports
from trocar.project.labels import class_names
from trocar.project.naming import operation_name
from trocar.project.snapshots import Snapshot, list_snapshots
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, delete_video, find_videos, list_videos, open_source, possibly_changed

if TYPE_CHECKING:
    from trocar.workflows.videos.grouping import Placement


@dataclass(frozen=True)
class Relinked:
    videos: list[Video]
    failures: list[MediaError]
    """One for each video that is still gone or changed."""


@dataclass(frozen=True)
class Videos:
    _store: Store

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
            return Relinked(_as_now(db, found), failures)

    def remove(self, *names: str) -> list[Video]:
        """Forget videos or whole operations, with their labels. The files stay where they are."""
        with self._store.writing(before="remove") as db:
            videos = _named(db, names)
            for video in videos:
                delete_video(db, video)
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

    def proposed_groups(self) -> list["Placement"]:
        """The operations that folders and numbering suggest."""
        from trocar.workflows.videos.grouping import propose

        with self._store.reading() as db:
            return propose(list_videos(db))

    def group_as_proposed(self) -> list[Video]:
        from trocar.workflows.videos.grouping import propose

        with self._store.writing(before="group") as db:
            return _place(db, propose(list_videos(db)))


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


@dataclass(frozen=True)
class Imports:
    _store: Store

    def history(self) -> list[PastImport]:
        with self._store.reading() as db:
            return list_imports(db)

    def undo(self, number: int) -> None:
        """Take an import's labels away, so that those it replaced hold again."""
        with self._store.writing(before="undo") as db:
            if number not in [each.number for each in list_imports(db)]:
                raise ProjectError(f"There is no import {number}. `trocar imports` lists them.")
            delete_import(db, number)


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
                return snapshot
        raise ProjectError(f"There is no snapshot {number} in {self._store.folder}. `trocar snapshots` lists them.")


def _named(db: Transaction, names: Sequence[str]) -> list[Video]:
    videos = list_videos(db)
    return list(dict.fromkeys(video for name in names for video in find_videos(videos, name)))


def _place(db: Transaction, placements: Sequence["Placement"]) -> list[Video]:
    from trocar.workflows.videos.grouping import regroup

    regroup(db, placements)
    return _as_now(db, [placement.video for placement in placements])


def _as_now(db: Transaction, videos: Sequence[Video]) -> list[Video]:
    by_id = {video.id: video for video in list_videos(db)}
    return [by_id[video.id] for video in videos]


def _class_named(db: Transaction, name: str) -> str:
    names = class_names(db)
    for each in names:
        if class_key(each) == class_key(name):
            return each
    raise ProjectError(f"There is no class {name}. The project has {', '.join(names) or 'none'}.")
