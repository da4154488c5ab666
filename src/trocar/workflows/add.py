"""`add`: register videos and image sequences where they lie."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trocar.core.errors import MediaError, ProjectError
from trocar.media.discover import Found, discover, distinct_name
from trocar.media.names import PictureName
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, insert_video, list_videos, open_source, rename_video, replace_source
from trocar.workflows.naming import file_stem, operation_name, plain_name

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Added:
    videos: list[Video]
    """Including any that the project had already."""
    failures: list[MediaError]
    """One bad file does not stop the others."""


def add(store: Store, paths: Sequence[Path], operation: str | None, test: bool, fps: float) -> Added:
    operation = None if operation is None else operation_name(operation)
    discovery = discover(paths, fps)
    for note in discovery.notes:
        logger.warning("%s", note)
    added = Added([], [])
    if discovery.found:
        store.create()
        with store.writing() as db:
            added = register(db, discovery.found, operation, test)
    failures = discovery.failures + added.failures
    if not added.videos:
        raise MediaError("\n".join(map(str, failures)) or "Nothing was given to add.")
    return Added(added.videos, failures)


def register(db: Transaction, found: Sequence[Found], operation: str | None = None, test: bool = False) -> Added:
    """The project's video for each source, added unless it is there."""
    registry, ids, failures = _Registry(db, found), [], []
    for each in found:
        try:
            ids.append(registry.admit(each, operation, test))
        except MediaError as error:
            failures.append(error)
    videos = [video for number in dict.fromkeys(ids) for video in registry.videos if video.id == number]
    for video in videos:
        if test and video.split != "test":
            raise ProjectError(
                f"{video.path} belongs to the training operation {video.operation}. Nothing was added.\n"
                "Hold that operation out with `trocar hold-out`, or name another with --operation."
            )
        if operation not in (None, video.operation):
            raise ProjectError(
                f"{video.path} is already in the operation {video.operation}. Nothing was added.\n"
                "Move it with `trocar group`."
            )
    return Added(videos, failures)


def relink(db: Transaction, video: Video, source: Source) -> None:
    """Point a video at the same content in another place."""
    if isinstance(source, ImageSequence):
        if not np.array_equal(source.frames, open_source(db, video).frames):
            raise MediaError(
                f"{source.path} has the pictures of {video.name} under other numbers, so its labels would not fit. "
                f"Give the pictures their numbers back, or `trocar remove {video.name}` and add them."
            )
        source = replace(source, fps=video.fps)
    replace_source(db, video, source)


class _Registry:
    """The project's videos while a batch joins them."""

    def __init__(self, db: Transaction, batch: Sequence[Found]) -> None:
        self.db = db
        self.videos = list_videos(db)
        self.repeats = Counter(plain_name(found.name) for found in batch)

    def admit(self, found: Found, operation: str | None, test: bool) -> int:
        source, content_hash = found.source, found.source.content_hash()
        if video := next((video for video in self.videos if video.content_hash == content_hash), None):
            self._seen_before(video, source)
        elif video := next((video for video in self.videos if self._lies_at(video, source)), None):
            self._extend(video, source)
        video_id = video.id if video else self._insert(found, operation, test)
        self.videos = list_videos(self.db)
        return video_id

    def _insert(self, found: Found, operation: str | None, test: bool) -> int:
        namesakes = [video for video in self.videos if plain_name(video.name) == plain_name(found.name)]
        name = self._free_name(found, shared=bool(namesakes) or self.repeats[plain_name(found.name)] > 1)
        if operation is None:
            operation = next((video.operation for video in namesakes if self._same_surgery(video, found.source)), name)
        video_id = insert_video(self.db, name, operation, "test" if test else "train", found.source)
        for video in namesakes:
            if "/" not in video.name:  # or labels for either would silently land on the first
                self.videos = list_videos(self.db)
                renamed = self._free_name(Found(video.name, open_source(self.db, video)), shared=True)
                rename_video(self.db, video, renamed)
                logger.warning("%s is now called %s, to tell it from %s.", video.name, renamed, name)
        return video_id

    def _free_name(self, found: Found, shared: bool) -> str:
        stems = {file_stem(name).casefold() for video in self.videos for name in (video.name, video.operation)}
        taken = [found.name] if shared else []
        while file_stem(name := distinct_name(found, taken)).casefold() in stems:
            taken.append(name)
        return name

    def _seen_before(self, video: Video, source: Source) -> None:
        if open_source(self.db, video).problem:
            relink(self.db, video, source)
            logger.info("%s has moved to %s.", video.name, source.path)
        elif video.path == source.path:
            logger.info("%s is already in the project.", video.name)
        else:
            logger.warning("%s is a copy of %s, so it was not added again.", source.path, video.name)

    def _lies_at(self, video: Video, source: Source) -> bool:
        """One folder may hold several sequences, which differ in what stands around the number."""
        if video.path != source.path:
            return False
        old, new = (_first_name(each) for each in (open_source(self.db, video), source))
        return (old.head, old.tail) == (new.head, new.tail)

    def _extend(self, video: Video, source: Source) -> None:
        """An image sequence may grow. Any other change would put the labels on other pictures."""
        before = open_source(self.db, video)
        if before.problem or not isinstance(source, ImageSequence):
            raise MediaError(before.problem)
        files = {each.file(frame) for each in (before, source) for frame in each.frames.tolist()}
        replace_source(self.db, video, ImageSequence.scan(list(files), video.fps))

    def _same_surgery(self, video: Video, source: Source) -> bool:
        """Whether two namesakes are a video and its stills, or one sequence dealt out into folders."""
        pair = (open_source(self.db, video), source)
        stills = [each for each in pair if isinstance(each, ImageSequence)]
        if len(stills) < 2:
            return bool(stills)
        return all(map(is_named_by_files, stills)) and not np.isin(pair[0].frames, pair[1].frames).any()


def is_named_by_files(source: ImageSequence) -> bool:
    """As `v03_002075.jpg` is, where `frame_0042.png` leaves the name to its folder."""
    return bool(_first_name(source).prefix)


def _first_name(source: Source) -> PictureName:
    return PictureName.of(source.file(int(source.frames[0])).stem)
