"""Which registered frames a label file means.

Labels attach by name, and never to a picture that looks different. Where the name says nothing, as `frame_000012` does,
it takes the user's word, a folder or the pictures themselves.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError, ProjectError
from trocar.core.labels import BoxedPicture, LabelSet, TaggedVideo, resolve
from trocar.core.timed import Spans, in_pixels
from trocar.media.names import without_tool_words
from trocar.project.store import Transaction
from trocar.project.videos import Video, open_source
from trocar.workflows.importing.brought import BroughtMedia
from trocar.workflows.importing.clocks import in_seconds, on_video_clock
from trocar.workflows.importing.groups import Group, groups_of
from trocar.workflows.importing.likeness import ContentSearch, Samples
from trocar.workflows.importing.naming import VideoNames, folder_hints, hinted, nearest
from trocar.workflows.videos.registry import Registry


class Matcher:
    def __init__(self, db: Transaction, video: str | None = None, fps: float | None = None) -> None:
        """`video` is the user's word on where all labels go, and `fps` on the rate at which tags count frames."""
        self._registry, self._chosen_name, self._fps = Registry(db), video, fps
        self.source = cache(lambda video: open_source(db, video))
        self._names, self._brought = VideoNames(self._registry), BroughtMedia(self._registry, self.source)
        self._search = ContentSearch(list(self._registry.videos.values()), self.source)
        self._chosen = self._names.chosen(video) if video is not None else None
        """None also where the name is new, and is to be given to the pictures that came along."""
        self._spoken_of: dict[str, str] = {}

    def video(self, name: str, labels: Path) -> Video | None:
        if self._chosen_name is not None:
            return self._require_chosen()
        if plain := without_tool_words(name):
            hints = folder_hints(name, labels)
            videos = self._names.named(name, hints) or self._names.named(plain, hints)
        else:
            videos = self._names.told_by_folders("", labels)
        return self._registry.called(name) or nearest(hinted(videos, name, labels) or videos, name, labels)

    def placed(self, labels: LabelSet) -> LabelSet:
        """The set with every label on a frame, also those that it gives by time."""
        self._refuse_several_videos(labels)
        sources, notes = {}, list(labels.notes)
        for timed in labels.timed:
            media = timed.media if self._chosen_name is None else None
            if video := self._brought.register(media) if media else self.video(timed.video, labels.path):
                timed = replace(timed, video=video.name, media=media)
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
            own = self._brought.own_numbers(video, group)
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
        if group.video_file and self._chosen_name is None:
            return self._brought.register(group.video_file)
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
        if holder := self._brought.holder(group.files[0][1]):
            if self._chosen and self._chosen.id != holder.id:
                raise LabelError(f"{labels}: its pictures are those of {holder.name}. Leave --video out.")
            has_all = len(self._brought.own_numbers(holder, group)) == len(group.files)
            return holder if has_all else None  # or its folder has grown since
        chosen, samples = self._chosen if group.is_numbered else None, Samples(group.files)
        named = [chosen] if chosen else self._names.of_stills(group, labels)
        alike = [video for video in named if video.path != group.folder and samples.are_of(self.source(video))]
        if chosen and not alike:
            raise LabelError(
                f"{labels}: pictures like {group.files[0][1].name} are not those frames of {chosen.name}. "
                "Nothing was imported.\nName another video, or leave --video out to add them as one of their own."
            )
        if not alike and group.is_numbered and not group.recording:
            alike = self._search.find(samples, group.folder)
        if alike and self._chosen_name and not self._chosen:
            raise LabelError(f"{labels}: its pictures are frames of {alike[0].name}. Leave --video out.")
        return nearest(alike, group.name, labels)

    def _register_stills(self, group: Group, shares_folder: bool) -> Video | None:
        """The user's word gives a sequence its name, and loose pictures their operation."""
        name = "" if group.is_of_stills else group.recording
        if self._chosen_name and not self._chosen and group.is_numbered and not group.alone:
            name = self._chosen_name
        operation = self._chosen.operation if self._chosen else self._chosen_name
        return self._brought.register_stills(group, name, operation, shares_folder)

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
