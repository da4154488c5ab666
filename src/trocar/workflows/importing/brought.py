"""The pictures and videos that come along with labels, and the project's videos that they are or become."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from trocar.core.errors import MediaError
from trocar.formats.exported import grouped
from trocar.media.discover import Found, discover
from trocar.media.files import absolute
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.media.stills import PICTURE_SUFFIXES
from trocar.project.videos import Video
from trocar.workflows.importing.groups import Group
from trocar.workflows.videos.registry import Registry


class BroughtMedia:
    def __init__(self, registry: Registry, source: Callable[[Video], Source]) -> None:
        self._registry, self._source, self._scan = registry, source, cache(_scan)
        self._unlisted = grouped(registry.videos.values(), lambda video: video.path)
        self._holders: dict[Path, int] = {}
        """Videos' ids by their files, for the folders that have been asked about."""
        self._registered: dict[Path, int] = {}

    def holder(self, picture: Path) -> Video | None:
        """The sequence that has this very file."""
        for video in self._unlisted.pop(absolute(picture.parent), []):
            self._holders |= dict.fromkeys(_files(self._source(video)), video.id)
        return self._registry.videos.get(self._holders.get(absolute(picture), -1))

    def own_numbers(self, video: Video | None, group: Group) -> dict[Path | None, int]:
        """The frames of those of the group's files that are the video's own. A tool may number them otherwise."""
        source = self._source(video) if video and group.files and video.path == group.folder else None
        if not isinstance(source, ImageSequence):
            return {}
        return {file: frame for _, file in group.files if (frame := source.frame_named(file.name)) is not None}

    def register(self, file: Path) -> Video | None:
        """Add the one video or sequence that has this file, and none of its neighbours, which may be test videos."""
        if file not in self._registered and (found := self._found(file)):
            self._registered[file] = self._admit(found).id
        return self._registry.videos.get(self._registered.get(file, -1))

    def register_stills(self, group: Group, name: str, operation: str | None, shares_folder: bool) -> Video | None:
        """Without a `name`, the pictures' own holds."""
        if (found := self._found(group.files[0][1])) is None:
            return None
        if shares_folder and not group.is_of_stills:  # CVAT numbers the frames of a project's videos in one run
            found = Found(found.name, ImageSequence.scan([file for _, file in group.files], found.source.fps))
        return self._admit(replace(found, name=name or found.name), operation)

    def _admit(self, found: Found, operation: str | None = None) -> Video:
        video = self._registry.admit(found, operation)
        self._unlisted.setdefault(video.path, []).append(video)
        return video

    def _found(self, file: Path) -> Found | None:
        holders, failures = self._scan(file.parent if file.suffix.lower() in PICTURE_SUFFIXES else file)
        if (found := holders.get(absolute(file))) is None and failures:
            raise failures[0]
        return found


def _scan(path: Path) -> tuple[dict[Path, Found], list[MediaError]]:
    """The video or sequence of each file there, and what could not be read."""
    discovery = discover([path])
    return {file: found for found in discovery.found for file in _files(found.source)}, discovery.failures


def _files(source: Source) -> list[Path]:
    return [*map(source.file, source.frames.tolist())] if isinstance(source, ImageSequence) else [source.path]
