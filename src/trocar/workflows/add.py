"""`add`: register videos and image sequences where they lie."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trocar.core.errors import MediaError, ProjectError
from trocar.media.discover import Found, discover, distinct_name, frame_of
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, insert_video, list_videos, open_source, rename_video, replace_source
from trocar.workflows.naming import file_stem, plain_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Added:
    videos: list[Video]
    """Including any that the project had already."""
    failures: list[MediaError]
    """One bad file does not stop the others."""


def add(store: Store, paths: Sequence[Path], operation: str | None, test: bool, fps: float) -> Added:
    if operation is not None and not operation.strip():
        raise ProjectError("An operation needs a name. Give one, or leave --operation out.")
    discovery = discover(paths, fps)
    for note in discovery.notes:
        logger.warning("%s", note)
    if not discovery.found:
        raise MediaError("\n".join(map(str, discovery.failures)) or "Nothing was given to add.")
    store.create()
    with store.writing() as db:
        return Added(register(db, discovery.found, operation, test), discovery.failures)


def register(db: Transaction, found: Sequence[Found], operation: str | None = None, test: bool = False) -> list[Video]:
    """The project's video for each source, added unless it is there."""
    registry = _Registry(db, found)
    ids = dict.fromkeys(registry.admit(each, operation, test) for each in found)
    videos = {video.id: video for video in list_videos(db)}
    for video in map(videos.__getitem__, ids):
        if test and video.split != "test":
            raise ProjectError(
                f"{video.path} belongs to the training operation {video.operation}. Nothing was added.\n"
                "Hold that operation out with `trocar hold-out`, or name another with --operation."
            )
        if operation not in (None, video.operation):
            raise ProjectError(f"{video.path} is already in the operation {video.operation}. Nothing was added.")
    return [videos[number] for number in ids]


class _Registry:
    """The project's videos while a batch joins them."""

    def __init__(self, db: Transaction, batch: Sequence[Found]) -> None:
        self.db = db
        self.videos = list_videos(db)
        self.repeats = Counter(plain_name(found.name) for found in batch)

    def admit(self, found: Found, operation: str | None, test: bool) -> int:
        source, content_hash = found.source, found.source.content_hash()
        if twin := next((video for video in self.videos if video.content_hash == content_hash), None):
            return self._seen_before(twin, source)
        namesakes = [video for video in self.videos if plain_name(video.name) == plain_name(found.name)]
        if earlier := next((video for video in namesakes if video.path == source.path), None):
            return self._changed(earlier, source)

        name = self._free_name(found, shared=bool(namesakes) or self.repeats[plain_name(found.name)] > 1)
        if operation is None:
            operation = next((video.operation for video in namesakes if self._same_surgery(video, source)), name)
        video_id = insert_video(self.db, name, operation, "test" if test else "train", source)
        self.videos = list_videos(self.db)
        for video in namesakes:
            if "/" not in video.name:  # or labels for either would silently land on the first
                renamed = self._free_name(Found(video.name, open_source(self.db, video)), shared=True)
                rename_video(self.db, video, renamed)
                self.videos = list_videos(self.db)
                logger.warning("%s is now called %s, to tell it from %s.", video.name, renamed, name)
        return video_id

    def _free_name(self, found: Found, shared: bool) -> str:
        stems = {file_stem(name).casefold() for video in self.videos for name in (video.name, video.operation)}
        taken = [found.name] if shared else []
        while file_stem(name := distinct_name(found, taken)).casefold() in stems:
            taken.append(name)
        return name

    def _seen_before(self, video: Video, source: Source) -> int:
        if video.path == source.path:
            logger.info("%s is already in the project.", video.name)
        elif open_source(self.db, video).file(int(source.frames[0])).exists():
            logger.warning("%s is a copy of %s, so it was not added again.", source.path, video.name)
        else:
            logger.info("%s has moved to %s.", video.name, source.path)
            replace_source(self.db, video, source)
        return video.id

    def _changed(self, video: Video, source: Source) -> int:
        """An image folder may grow. Any other change would move the labels to other pictures."""
        before = open_source(self.db, video).frames
        if not (
            isinstance(source, ImageSequence)
            and np.isin(before, source.frames).all()
            and len(before) < len(source.frames)
        ):
            raise ProjectError(
                f"{source.path} has changed since it was added as {video.name}, so its labels may no longer fit. "
                "Nothing was added.\nRestore it, or add the new content under another name."
            )
        replace_source(self.db, video, source)
        return video.id

    def _same_surgery(self, video: Video, source: Source) -> bool:
        """Whether two namesakes are a video and its stills, or one sequence dealt out into folders."""
        pair = (open_source(self.db, video), source)
        stills = [each for each in pair if isinstance(each, ImageSequence)]
        if len(stills) < 2:
            return bool(stills)
        named_by_files = all(frame_of(each.file(int(each.frames[0])).name)[0] for each in stills)
        return named_by_files and not np.isin(pair[0].frames, pair[1].frames).any()
