"""Which registered frames a label file means.

Labels attach by name, and never to a picture that looks different. Where the name says nothing, as `frame_000012` does,
it takes the user's word, a folder or the pictures themselves.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError, MediaError, ProjectError
from trocar.core.labels import BoxedPicture, LabelSet, TaggedVideo, resolve
from trocar.core.timed import Spans, in_pixels
from trocar.formats.exported import grouped
from trocar.media.discover import Found, discover
from trocar.media.files import absolute
from trocar.media.names import without_tool_words
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.media.stills import PICTURE_SUFFIXES
from trocar.project.store import Transaction
from trocar.project.videos import Video, open_source
from trocar.workflows.importing.clocks import in_seconds, on_video_clock
from trocar.workflows.importing.groups import Group, groups_of
from trocar.workflows.importing.likeness import Samples
from trocar.workflows.importing.naming import VideoNames, hinted, nearest
from trocar.workflows.videos.registry import Registry

_PATIENCE = 10
"""After so many fruitless searches of every video for one folder's pictures, only those found so far are searched."""


class Matcher:
    def __init__(self, db: Transaction, video: str | None = None, fps: float | None = None) -> None:
        """`video` is the user's word on where all labels go, and `fps` on the rate at which tags count frames."""
        self._registry, self._chosen_name, self._fps = Registry(db), video, fps
        self._names = VideoNames(self._registry)
        self._videos_before = list(self._registry.videos.values())
        self._chosen = self._names.chosen(video) if video is not None else None
        """None also where the name is new, and is to be given to the pictures that came along."""
        self._unlisted = grouped(self._videos_before, lambda video: video.path)
        self._holders: dict[Path, int] = {}
        self.source = cache(lambda video: open_source(db, video))
        self._scan = cache(_scan)
        self._spoken_of: dict[str, str] = {}
        self._found_by_content: dict[Video, None] = {}
        self._misses: Counter[Path] = Counter()

    def video(self, name: str, labels: Path) -> Video | None:
        if self._chosen_name is not None:
            return self._require_chosen()
        if plain := without_tool_words(name):
            videos = self._names.named(name) or self._names.named(plain)
        else:
            videos = self._names.told_by_folders("", labels)
        return self._registry.called(name) or nearest(hinted(videos, name, labels) or videos, name, labels)

    def placed(self, labels: LabelSet) -> LabelSet:
        """The set with every label on a frame, also those that it gives by time."""
        self._refuse_several_videos(labels)
        sources, notes = {}, list(labels.notes)
        for timed in labels.timed:
            brings_its_own = timed.media and not self._chosen
            if (
                video := self._register(timed.media)
                if timed.media and brings_its_own
                else self.video(timed.video, labels.path)
            ):
                timed = replace(timed, video=video.name, media=timed.media if brings_its_own else None)
            if self._fps and isinstance(timed, Spans) and timed.in_frames:
                timed = in_seconds(timed, self._fps)
            sources[timed] = self.source(video) if video else None
        tagged = [self._on_own_clock(each, labels.path, notes) for each in labels.videos]
        return resolve(replace(labels, timed=list(sources), videos=tagged, notes=notes), sources.get)

    def pictures(self, labels: LabelSet) -> Iterator[tuple[Video | None, list[tuple[int, BoxedPicture]]]]:
        """The pictures by video, each with its frame. Media that the project lacks is registered if it came along."""
        groups = groups_of(labels.pictures)
        for group in groups:
            video = self._video_of_stills(group, labels.path) if group.files else self._video_of(group, labels.path)
            if video is None and group.files:
                video = self._register_stills(group, shares_folder=len(groups) > 1)
            own = {} if video is None else self._own_numbers(video, group)
            yield video, [self._in_pixels(video, own.get(each.media, frame), each) for frame, each in group.pictures]

    def _on_own_clock(self, tagged: TaggedVideo, labels: Path, notes: list[str]) -> TaggedVideo:
        video = self.video(tagged.video, labels)
        return on_video_clock(tagged, self.source(video), self._fps, notes) if video else tagged

    def _in_pixels(self, video: Video | None, frame: int, picture: BoxedPicture) -> tuple[int, BoxedPicture]:
        if picture.in_fractions and video and frame in (source := self.source(video)).frames:
            picture = replace(picture, boxes=in_pixels(picture.boxes, source.size(frame)), in_fractions=False)
        return frame, picture

    def _video_of(self, group: Group, labels: Path) -> Video | None:
        """Where no pictures came along."""
        if group.video_file and not self._chosen:
            return self._register(group.video_file)
        if not group.is_of_stills:
            return self.video(group.name, labels)
        candidates = self._names.of_stills(group, labels)
        if self._chosen_name is not None:
            chosen = self._require_chosen()
            if not (group.is_numbered or chosen in candidates):
                raise LabelError(
                    f"{labels}: a name like {group.name} gives no frame of {chosen.name}. Nothing was imported.\n"
                    "Put the pictures beside their labels."
                )
            return chosen
        if not candidates and not group.recording and group.is_numbered:
            raise LabelError(
                f"{labels}: neither names like {group.name} nor their folder say which of the project's videos is "
                "meant. Nothing was imported.\nSay which with --video NAME, or put the pictures beside their labels."
            )
        frames = [frame for frame, _ in group.pictures]
        return nearest([v for v in candidates if np.isin(frames, self.source(v).frames).any()], group.name, labels)

    def _video_of_stills(self, group: Group, labels: Path) -> Video | None:
        """The video that has these very files, or frames that look like them."""
        folder = absolute(group.files[0][1].parent)
        if holder := self._holder(group.files[0][1]):  # if it lacks some, its folder has grown since
            if self._chosen not in (None, holder):
                raise LabelError(f"{labels}: its pictures are those of {holder.name}. Leave --video out.")
            return holder if len(self._own_numbers(holder, group)) == len(group.files) else None
        chosen, samples = self._chosen if group.is_numbered else None, cache(lambda: Samples(group.files))
        named = [chosen] if chosen else self._names.of_stills(group, labels)
        alike = [video for video in named if video.path != folder and samples().are_of(self.source(video))]
        if chosen and not alike:
            raise LabelError(
                f"{labels}: pictures like {group.files[0][1].name} are not those frames of {chosen.name}. "
                "Nothing was imported.\nName another video, or leave --video out to add them as one of their own."
            )
        if not alike and group.is_numbered and not group.recording and self._videos_before and samples().are_telling:
            alike = self._search(samples(), folder)
        if alike and self._chosen_name and not self._chosen:
            self._require_chosen()
        return nearest(alike, group.name, labels)

    def _holder(self, file: Path) -> Video | None:
        for video in self._unlisted.pop(absolute(file.parent), []):
            self._holders |= dict.fromkeys(_files(self.source(video)), video.id)
        return self._registry.videos.get(self._holders.get(absolute(file), -1))

    def _admit(self, found: Found, operation: str | None = None) -> Video:
        video = self._registry.admit(found, operation)
        self._unlisted.setdefault(video.path, []).append(video)
        return video

    def _search(self, samples: Samples, folder: Path) -> list[Video]:
        def shows(video: Video) -> bool:
            return (
                video.path != folder
                and not (source := self.source(video)).problem
                and samples.are_of(source, strictly=True)
            )

        alike = list(filter(shows, self._found_by_content))
        if not alike and self._misses[folder] < _PATIENCE:
            alike = list(filter(shows, self._videos_before))
            self._misses[folder] += not alike
        self._found_by_content |= dict.fromkeys(alike)
        return alike

    def _own_numbers(self, video: Video, group: Group) -> dict[Path | None, int]:
        """The frames of those of the group's files that are the video's own. A tool may number them otherwise."""
        source = self.source(video)
        if not (
            group.files and isinstance(source, ImageSequence) and source.path == absolute(group.files[0][1].parent)
        ):
            return {}
        return {file: frame for _, file in group.files if (frame := source.frame_named(file.name)) is not None}

    def _register_stills(self, group: Group, shares_folder: bool) -> Video | None:
        if (found := self._found(group.files[0][1])) is None:
            return None
        if not group.is_of_stills and shares_folder:  # with the frames of other videos, which may be held out
            found = Found(found.name, ImageSequence.scan([file for _, file in group.files], found.source.fps))
        name = found.name if group.is_of_stills or not without_tool_words(group.name) else group.name
        if self._chosen_name is None:
            return self._admit(replace(found, name=name))
        chosen = self._chosen
        whole = group.is_numbered and not (chosen or group.alone)
        return self._admit(
            replace(found, name=self._chosen_name if whole else name), chosen.operation if chosen else self._chosen_name
        )

    def _register(self, file: Path) -> Video | None:
        if self._chosen_name is not None and file.suffix.lower() not in PICTURE_SUFFIXES:
            return self._require_chosen()
        return self._admit(found) if (found := self._found(file)) else None

    def _found(self, file: Path) -> Found | None:
        """The one video or sequence that has this file, and none of its neighbours, which may be test videos."""
        holders, failures = self._scan(file.parent if file.suffix.lower() in PICTURE_SUFFIXES else file)
        if (found := holders.get(absolute(file))) is None and failures:
            raise failures[0]
        return found

    def _require_chosen(self) -> Video:
        if video := self._chosen or self._registry.called(self._chosen_name or ""):
            return video
        raise ProjectError(f"No video is called {self._chosen_name}. `trocar status` lists them.")

    def _refuse_several_videos(self, labels: LabelSet) -> None:
        if self._chosen_name is None:
            return
        timed = [each.video for each in labels.timed] + [each.video for each in labels.videos]
        for name in filter(without_tool_words, [*timed, *(group.recording for group in groups_of(labels.pictures))]):
            self._spoken_of[name.casefold()] = name
        if len(self._spoken_of) > 1:
            one, other, *_ = self._spoken_of.values()
            raise LabelError(
                f"--video is for the labels of one video, but these name {one} and {other}. Import them one by one."
            )


def _scan(path: Path) -> tuple[dict[Path, Found], list[MediaError]]:
    """The video or sequence of each file there, and what could not be read."""
    discovery = discover([path])
    return {file: found for found in discovery.found for file in _files(found.source)}, discovery.failures


def _files(source: Source) -> list[Path]:
    return [*map(source.file, source.frames.tolist())] if isinstance(source, ImageSequence) else [source.path]
