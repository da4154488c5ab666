"""Which registered frames a label file means. Labels attach by name, and never to a picture that looks different."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.errors import LabelError, MediaError
from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, LabelSet, resolve
from trocar.media.discover import Found, discover
from trocar.media.files import absolute
from trocar.media.names import frame_of, without_upload_prefix
from trocar.media.sequence import ImageSequence
from trocar.media.stills import PICTURE_SUFFIXES, read_picture
from trocar.project.store import Transaction
from trocar.project.videos import Video, open_source
from trocar.runtime.preprocess import resize
from trocar.workflows.videos.registry import Registry

_COMPARED_PICTURES = 3
_COMPARED_SIZE, _THUMBNAIL = Size(96, 64), Size(48, 32)
_BLACK = 12  # a level that a mask stays under in a JPEG
_LEAST_SHOWN = 0.1  # of a picture; a darker one is compared whole
_SAME_PICTURE = 3.0  # mean difference in levels; encoding again costs about 1


class Matcher:
    def __init__(self, db: Transaction) -> None:
        self._registry = Registry(db)
        self.source = cache(lambda video: open_source(db, video))
        self._scan = cache(_scan)

    def video(self, name: str, labels: Path) -> Video | None:
        return self._registry.called(name) or _nearest(self._registry.named(name), name, labels)

    def placed(self, labels: LabelSet) -> LabelSet:
        """The set with every label on a frame, also those that it gives by time."""
        sources = {}
        for timed in labels.timed:
            if video := self._register(timed.media) if timed.media else self.video(timed.video, labels.path):
                timed = replace(timed, video=video.name)
            sources[timed] = self.source(video) if video else None
        return resolve(replace(labels, timed=list(sources)), sources.get)

    def pictures(self, labels: LabelSet) -> Iterator[tuple[Video | None, list[tuple[int, BoxedPicture]]]]:
        """The pictures by video, each with its frame. Media that the project lacks is registered if it came along."""
        groups: dict[tuple[object, ...], list[tuple[int, BoxedPicture]]] = defaultdict(list)
        for picture in labels.pictures:
            if isinstance(picture.target, FrameId):
                groups[picture.target.video, picture.media].append((picture.target.frame, picture))
            else:
                prefix, frame = frame_of(picture.target)
                folders = (PurePosixPath(picture.target).parent, picture.media and picture.media.parent)
                groups[prefix, *folders].append((frame, picture))
        for group in groups.values():
            target, media = group[0][1].target, group[0][1].media
            if isinstance(target, str):
                yield self._video_of_stills(target, group, labels.path), group
            else:
                yield self._register(media) if media else self.video(target.video, labels.path), group

    def _video_of_stills(self, target: str, group: Sequence[tuple[int, BoxedPicture]], labels: Path) -> Video | None:
        media = group[0][1].media
        candidates = self._candidates(target)
        if media:  # its picture will tell whether the prefix was an upload's
            candidates += self._candidates(without_upload_prefix(PurePosixPath(target).name))
        elif meant := self._named_by_folders(target, candidates, labels):
            candidates = [video for video in candidates if video in meant]
        frames = np.array([frame for frame, _ in group])
        shown = {video: np.isin(frames, self.source(video).frames) for video in candidates}
        videos = [video for video, rows in shown.items() if rows.any()]
        if media is None:
            return _nearest(videos, target, labels)
        beside = [video for video in videos if video.path == absolute(media.parent) and shown[video].all()]
        alike = beside or [
            v for v in videos if self._shows(v, [group[row] for row in np.flatnonzero(shown[v]).tolist()])
        ]
        if alike and (beside or alike[0].path != absolute(media.parent)):  # else its folder has grown since
            return _nearest(alike, target, labels)
        return self._register(media)

    def _candidates(self, target: str) -> list[Video]:
        prefix, _ = frame_of(target)
        exported_as = PurePosixPath(target).stem.rpartition("_")[0]
        videos = self._registry.named(prefix) + self._registry.named(exported_as)
        return videos if prefix else videos + self._registry.with_bare_numbers()

    def _named_by_folders(self, target: str, candidates: Sequence[Video], labels: Path) -> list[Video]:
        """The videos that the labels' folders point to. If these lack a frame, no other video may stand in."""
        hints = _hints(target, labels)
        if frame_of(target)[0]:
            return [video for video in candidates if video.name.rpartition("/")[0].partition("/")[0] in hints]
        return [video for hint in hints for video in self._registry.named(hint)]

    def _shows(self, video: Video, group: Sequence[tuple[int, BoxedPicture]]) -> bool:
        """Whether a sample of the pictures that came with the labels are those frames of the video."""
        rows = np.unique(np.linspace(0, len(group) - 1, _COMPARED_PICTURES).astype(int))
        return all(
            picture.media and _alike(read_picture(picture.media, "RGB"), self.source(video).picture(frame))
            for frame, picture in map(group.__getitem__, rows.tolist())
        )

    def _register(self, file: Path) -> Video | None:
        """Add the one video or sequence that has this file, and none of its neighbours, which may be test videos."""
        holders, failures = self._scan(file.parent if file.suffix.lower() in PICTURE_SUFFIXES else file)
        if found := holders.get(absolute(file)):
            return self._registry.admit(found)
        if failures:
            raise failures[0]
        return None


def _scan(path: Path) -> tuple[dict[Path, Found], list[MediaError]]:
    """The video or sequence of each file there, and what could not be read."""
    discovery = discover([path])
    holders: dict[Path, Found] = {}
    for found in discovery.found:
        source = found.source
        files = map(source.file, source.frames.tolist()) if isinstance(source, ImageSequence) else [source.path]
        holders |= dict.fromkeys(files, found)
    return holders, discovery.failures


def _alike(given: Picture, frame: Picture) -> bool:
    """What is black in the given picture does not count, since a mask may have covered it when it was exported."""
    given, frame = resize(given, _COMPARED_SIZE), resize(frame, _COMPARED_SIZE)
    shown = cv2.erode((given.max(axis=2) > _BLACK).astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    if shown.mean() < _LEAST_SHOWN:
        shown[:] = True
    ours, theirs = (resize(picture * shown[..., None], _THUMBNAIL).astype(int) for picture in (frame, given))
    return bool(np.abs(ours - theirs).mean() < _SAME_PICTURE * shown.mean())


def _hints(name: str, labels: Path) -> set[str]:
    return {*PurePosixPath(name).parts[:-1], *absolute(labels).parts}


def _nearest(videos: Sequence[Video], name: str, labels: Path) -> Video | None:
    """Of namesakes, the one whose own folders also stand in the name or in the label file's path."""
    if len(videos) < 2:
        return next(iter(videos), None)
    folders = [{*video.path.parts, *video.name.split("/")} for video in videos]
    hints = _hints(name, labels)
    own = [mine.difference(*(other for other in folders if other is not mine)) for mine in folders]
    hinted = [video for video, mine in zip(videos, own, strict=True) if mine & hints]
    if len(hinted) != 1:
        raise LabelError(
            f"{labels}: {name} could be in {videos[0].name} or {videos[1].name}. Nothing was imported.\n"
            "Put each video's labels in a folder named like that video's own."
        )
    return hinted[0]
