"""A project's videos, kept open for a server that asks for their pictures all day."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.choices import Split
from trocar.core.errors import MediaError, ProjectError
from trocar.media.source import Source
from trocar.media.writing import encode_jpeg
from trocar.project.labels import label_states
from trocar.project.masks import apply_masks
from trocar.project.redaction import Redaction
from trocar.project.splits import Footage, footage_of
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, list_videos, open_source
from trocar.runtime.preprocess import input_size, resize

_STILL_QUALITY = 92
_MOVING_QUALITY = 80
_DECODING_NICENESS = 10  # below a save, and above the learner


class Library:
    """Anyone may change splits, masks and labels, so each use checks whether what it has kept still holds."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._sources: dict[Video, Source] = {}
        self._footage: dict[tuple[Video, Split], tuple[str, Footage | None]] = {}
        self._decoders = ThreadPoolExecutor(initializer=_give_way)

    def open(self, db: Transaction, name: str, frame: int | None = None) -> tuple[Video, Source]:
        """A video and its masked pictures. If a frame is given, the video must have it."""
        video = next((video for video in list_videos(db) if video.name == name), None)
        if video is None:
            raise ProjectError(f"No video is called {name}. Reload the page.")
        source = apply_masks(db, video, self.source(db, video))
        if frame is not None and frame not in source.frames:
            raise ProjectError(f"{name} has no frame {frame}. Its last is {source.frames[-1]}.")
        return video, source

    def footage(self, db: Transaction, split: Split) -> list[Footage]:
        """Only the videos whose labels have changed are read again."""
        parts = []
        for video, state in label_states(db).items():
            was, part = self._footage.get((video, split), (None, None))
            if was != state:
                part = footage_of(db, video, split, self.source)
                self._footage[video, split] = state, part
            if part:
                parts.append(replace(part, source=apply_masks(db, video, self.source(db, video))))
        return parts

    def training_part(self, db: Transaction, name: str) -> Footage | None:
        return footage_of(db, self.open(db, name)[0], "train", self.source)

    def training_footage(self, db: Transaction, name: str) -> Footage:
        if part := self.training_part(db, name):
            return part
        raise ProjectError(f"All of {name} is held out or excluded. Choose another video.")

    def still(self, name: str, frame: int) -> bytes:
        """One picture at full size, as JPEG."""
        with self._pictures_of(name) as (source, redaction):
            picture = self._decoders.submit(source.picture, frame).result()
        return encode_jpeg(redaction.picture(frame, picture), _STILL_QUALITY)

    def pictures(self, name: str, frames: Sequence[int], reveal: bool = False) -> Iterator[tuple[int, Picture]]:
        """Frames that are missing or damaged are left out. Out-of-body ones are black, unless they are revealed."""
        with self._pictures_of(name) as (source, redaction):
            gate = replace(redaction, excluded=()) if reveal else redaction
            pictures = gate.pictures(source, np.intersect1d(source.frames, frames).tolist())
            while decoded := self._decoders.submit(next, pictures, None).result():
                yield decoded

    @contextmanager
    def _pictures_of(self, name: str) -> Iterator[tuple[Source, Redaction]]:
        """A video's own pictures, and the gate that they must pass."""
        with self.store.reading() as db:  # ends before decoding begins, because a reader holds up every save
            video = self.open(db, name)[0]
            source, redaction = self.source(db, video), Redaction.of_video(db, video)
        try:
            yield source, redaction
        except MediaError:
            self._sources.pop(video, None)  # so that a file which comes back is found
            raise

    def source(self, db: Transaction, video: Video) -> Source:
        return self._sources.get(video) or self._sources.setdefault(video, open_source(db, video))


def moving_jpeg(picture: Picture, long_side: int) -> bytes:
    """For playing, and no larger than asked."""
    size = Size.of(picture)
    shown = resize(picture, input_size(size, long_side, 1)) if max(size) > long_side else picture
    return encode_jpeg(shown, _MOVING_QUALITY)


def _give_way() -> None:
    """Decoding fills every core, and a save would queue behind it each time that it has waited for the disk."""
    if sys.platform == "linux":  # where a thread has a priority of its own, which FFmpeg's threads inherit
        os.nice(_DECODING_NICENESS)
