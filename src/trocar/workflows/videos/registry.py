"""The project's videos while more join them: what each newcomer is called, and which operation it is part of."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from trocar.core.choices import Split
from trocar.core.errors import MediaError
from trocar.media.discover import Found, distinct_name
from trocar.media.names import (
    PictureName,
    is_from_roboflow,
    recording_key,
    set_folder,
    without_alteration,
    without_upload_prefix,
)
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.media.video import VideoFile
from trocar.project.former import former_video
from trocar.project.naming import file_stem, name_key, plain_name, tidy
from trocar.project.store import Transaction
from trocar.project.videos import (
    Video,
    insert_video,
    list_videos,
    open_source,
    read_video,
    rename_video,
    replace_source,
)
from trocar.workflows.videos.loose import PictureSet

logger = logging.getLogger(__name__)


class _Index[Key: Hashable]:
    """Videos by something that several may share, in the order they were entered."""

    def __init__(self, key_of: Callable[[Video], Key]) -> None:
        self._key_of = key_of
        self._keys: dict[int, Key] = {}
        self._videos: defaultdict[Key, dict[int, Video]] = defaultdict(dict)

    def __contains__(self, key: Key) -> bool:
        return bool(self._videos.get(key))

    def __getitem__(self, key: Key) -> list[Video]:
        return list(self._videos.get(key, {}).values())

    def enter(self, video: Video) -> None:
        """It takes the place of what the video was before."""
        if video.id in self._keys:
            del self._videos[self._keys[video.id]][video.id]
        self._keys[video.id] = key = self._key_of(video)
        self._videos[key][video.id] = video


class Registry:
    """It keeps indexes, since a data set may have tens of thousands of clips."""

    def __init__(self, db: Transaction, batch: Iterable[Found] = ()) -> None:
        """Namesakes in the `batch` to come are told apart from the first on."""
        self._db = db
        self._repeats = Counter(plain_name(found.name) for found in batch)
        self.videos: dict[int, Video] = {}
        """By id."""
        self._patterns: dict[int, PictureName] = {}
        """By the ids of the sequences."""
        self._by_content = _Index(lambda video: video.content_hash)
        self._by_place = _Index(lambda video: (video.path, self._patterns.get(video.id)))
        self._by_plain_name = _Index(lambda video: plain_name(video.name))
        self._by_first_folder = _Index(lambda video: (plain_name(video.name), _first_folder(video.name)))
        self._by_stem = _Index(lambda video: _stem_key(video.name))
        self._by_operation = _Index(lambda video: _stem_key(video.operation))
        self._by_recording = _Index(lambda video: (_recording(video.name, video.frames), video.kind))
        for video in list_videos(db):
            self._enter(video)
        self._known_to_user = set(self.videos)
        self._picture_set = cache(PictureSet)

    def named(self, name: str, folders: Iterable[str] = ()) -> list[Video]:
        """The videos that a label file may mean: in any letter case, without their folders, or as exported.

        Of namesakes such as `case1/video`, only those whose first folder is among `folders`, if any is.
        """
        key = name_key(name)
        within = [video for folder in sorted(folders) for video in self._by_first_folder[key, folder]]
        return within or list(dict.fromkeys(self._by_plain_name[key] + self._by_stem[key]))

    def called(self, name: str) -> Video | None:
        return next((video for video in self._by_stem[_stem_key(name)] if video.name == name), None)

    def admit(self, found: Found, operation: str | None = None, split: Split = "train") -> Video:
        """The project's video for a source, added unless it is there."""
        source = found.source
        if same := self._by_content[source.content_hash()]:
            self._seen_before(same[0], source)
        elif same := self._by_place[source.path, _pattern(source)]:
            self._extend(same[0], source)
        else:
            return self._insert(found, operation, split)
        return self._refresh(same[0].id)

    def _insert(self, found: Found, operation: str | None, split: Split) -> Video:
        plain = plain_name(found.name)
        if former := former_video(self._db, found.source):
            operation = operation or former.operation
        if held_out := former is not None and former.split == "test":
            self._refuse_training(found, operation)
        operation = operation or self._same_surgery(found) or self._of_loose_pictures(found)
        name = self._free_name(found, plain in self._by_plain_name or self._repeats[plain] > 1, operation)
        operation = operation or (found.name if is_from_roboflow(found.name) else name)
        namesakes = [video for video in self._by_stem[_stem_key(plain)] if plain_name(video.name) == plain]
        video = self._refresh(insert_video(self._db, name, operation, "test" if held_out else split, found.source))
        if video.split != split and video.split == "test":
            logger.info("%s is held out, as is the operation %s that it joins.", name, operation)
        for other in namesakes:  # or labels for either would silently land on the first
            renamed = self._free_name(Found(other.name, open_source(self._db, other)), shared=True)
            rename_video(self._db, other, renamed)
            self._refresh(other.id)
            if other.id in self._known_to_user:
                logger.warning("%s is now called %s, to tell it from %s.", other.name, renamed, name)
        return video

    def _refuse_training(self, found: Found, operation: str | None) -> None:
        if any(
            (each.operation, each.split) == (operation, "train")
            for each in self._by_operation[_stem_key(operation or "")]
        ):
            raise MediaError(
                f"{found.source.path} was held out when it was removed, and {operation} is in training. "
                "Add it without --operation, and then use `trocar hold-out --undo` and `trocar group`."
            )

    def _free_name(self, found: Found, shared: bool, operation: str | None = None) -> str:
        """Not that of another video, nor of an operation other than its own."""
        taken = [found.name] if shared else []
        while (key := _stem_key(name := distinct_name(found, taken))) in self._by_stem or (
            key in self._by_operation and name != operation
        ):
            taken.append(name)
        return name

    def _same_surgery(self, found: Found) -> str | None:
        """The operation of a namesake that shows the same recording. Two video files of one name seldom do."""
        key = _recording(found.name, len(found.source.frames))
        same: Iterable[Video] = self._by_recording[key, ImageSequence.kind]
        if isinstance(found.source, ImageSequence):
            same = self._by_recording[key, VideoFile.kind] or (video for video in same if self._dealt_out(video, found))
        namesakes = self._by_recording[key, found.source.kind]
        copies = (video for video in namesakes if _is_altered(video.name) or _is_altered(found.name))
        return next((video.operation for video in chain(same, copies)), None)

    def _of_loose_pictures(self, found: Found) -> str | None:
        """They join the operation that the rest of their names speaks of, or share one named after their folder."""
        source = found.source
        if not isinstance(source, ImageSequence):
            return None
        if (recording := self._picture_set(source.path).loose_recording(source)) is None:
            return None
        name = tidy(recording or set_folder(source.path).name) or "pictures"
        kin = [
            video for kind in (VideoFile.kind, source.kind) for video in self._by_recording[recording_key(name), kind]
        ]
        if known := kin or self._by_operation[_stem_key(name)]:
            return known[0].operation
        if not recording:
            logger.warning(
                "%s: names like %s do not say which surgery they show, so they are one operation, %s. If they are "
                "of a surgery that the project has, `trocar group` them with it.",
                *(source.path, source.file(int(source.frames[0])).name, name),
            )
        return name

    def _dealt_out(self, video: Video, found: Found) -> bool:
        """Whether two sequences of one name are one, spread over folders such as `train` and `val`."""
        if is_from_roboflow(video.name) or is_from_roboflow(found.name):
            return True
        if not all(pattern and pattern.prefix for pattern in (self._patterns[video.id], _pattern(found.source))):
            return False
        return not np.isin(open_source(self._db, video).frames, found.source.frames).any()

    def _seen_before(self, video: Video, source: Source) -> None:
        if open_source(self._db, video).problem:
            relink(self._db, video, source)
            logger.info("%s has moved to %s.", video.name, source.path)
        elif video.path == source.path:
            logger.info("%s is already in the project.", video.name)
        else:
            logger.warning("%s is a copy of %s, so it was not added again.", source.path, video.name)

    def _extend(self, video: Video, source: Source) -> None:
        """An image sequence may grow. Any other change would put the labels on other pictures."""
        before = open_source(self._db, video)
        if before.problem or not isinstance(source, ImageSequence):
            raise MediaError(before.problem)
        files = {each.file(frame) for each in (before, source) for frame in each.frames.tolist()}
        replace_source(self._db, video, ImageSequence.scan(list(files), video.fps))

    def _refresh(self, video_id: int) -> Video:
        self._enter(read_video(self._db, video_id))
        return self.videos[video_id]

    def _enter(self, video: Video) -> None:
        self.videos[video.id] = video
        if video.kind == ImageSequence.kind and (pattern := _pattern(open_source(self._db, video))):
            self._patterns[video.id] = pattern
        by_name = self._by_plain_name, self._by_first_folder, self._by_stem, self._by_operation, self._by_recording
        for index in (self._by_content, self._by_place, *by_name):
            index.enter(video)


def relink(db: Transaction, video: Video, source: Source) -> None:
    """Point a video at the same content in another place."""
    if isinstance(source, ImageSequence):
        if not np.array_equal(source.frames, open_source(db, video).frames):
            raise MediaError(
                f"{source.path} has the pictures of {video.name} under other numbers, so its labels would not fit. "
                f"Give the pictures their numbers back, or `trocar remove {video.name}` and add them."
            )
        source = replace(source, fps=video.fps)
    elif isinstance(source, VideoFile) and isinstance(before := open_source(db, video), VideoFile):
        source = replace(source, eye=before.eye, orientation=before.orientation)  # as its labels were drawn
    replace_source(db, video, source)


def _pattern(source: Source) -> PictureName | None:
    """What stands around the number in a sequence's names, which tells it from others in its folder."""
    if not isinstance(source, ImageSequence):
        return None
    name = PictureName.of(source.file(int(source.frames[0])).stem)
    return name._replace(number=None if name.number is None else 0)


def _recording(name: str, frames: int) -> str:
    """A prefix that several pictures share is no upload's."""
    return recording_key(without_upload_prefix(plain_name(name)) if frames == 1 else name)


def _is_altered(name: str) -> bool:
    return without_alteration(name) != name


def _first_folder(name: str) -> str | None:
    return name.partition("/")[0] if "/" in name else None


def _stem_key(name: str) -> str:
    return file_stem(name).casefold()
