"""What a user means by the inputs of a command: files and folders, or a project's videos and operations by name."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from trocar.core.choices import DEFAULT_FPS, AnyPath
from trocar.core.errors import MediaError, ProjectError
from trocar.media.discover import Discovery, Found, discover
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, find_videos, list_videos, open_source


@dataclass(frozen=True)
class Registered(Found):
    """An input that the project has. Its source is not masked."""

    video: Video


def find_inputs(store: Store | None, inputs: Sequence[AnyPath], fps: float = DEFAULT_FPS) -> Discovery:
    """A file or folder goes before a name that is spelt alike. It raises if nothing at all can be read.

    Named videos come first, each once. They are `Registered`, and so are video files whose content the project has.
    """
    if store and store.file.exists():
        with store.reading() as db:
            videos = list_videos(db)
            named = {given: _named(videos, os.fspath(given)) for given in inputs}
            found: list[Found] = [_open(db, video) for video in dict.fromkeys(chain(*named.values()))]
        discovery = discover([Path(given) for given in inputs if not named[given]], fps)
        with store.reading() as db:
            by_content = {video.content_hash: video for video in videos if video.kind == "video"}
            found += [_as_registered(db, each, by_content) for each in discovery.found]
        discovery.found[:] = found
    else:
        discovery = discover([Path(given) for given in inputs], fps)
    if not discovery.found:
        raise MediaError("\n".join(map(str, discovery.failures)) or "Nothing was given. Name a video or a folder.")
    return discovery


def _named(videos: Sequence[Video], given: str) -> list[Video]:
    if os.path.lexists(given):
        return []
    try:
        return find_videos(videos, given)
    except ProjectError as error:
        if Path(given).suffix or len(Path(given).parts) > 1:
            return []  # rather a path, which is reported as missing while the other inputs carry on
        raise ProjectError(f"There is no file or folder {given}. {error}") from error


def _open(db: Transaction, video: Video) -> Registered:
    return Registered(video.name, open_source(db, video), video)


def _as_registered(db: Transaction, found: Found, by_content: dict[str, Video]) -> Found:
    """A file that is given by its path is read as the project reads it."""
    if found.source.kind != "video" or not (video := by_content.get(found.source.content_hash())):
        return found
    source = open_source(db, video)
    source.path = found.source.path
    return Registered(found.name, source, video)
