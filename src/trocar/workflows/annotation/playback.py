"""A trained model's tracked boxes, drawn on any of the project's videos as it plays."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.core.arrays import Picture, Size
from trocar.media.overlay import draw_boxes
from trocar.project.classes import present_names
from trocar.project.models import find_model
from trocar.project.redaction import Redaction
from trocar.workflows.annotation.library import Library

if TYPE_CHECKING:
    from trocar.runtime.model import Model
    from trocar.workflows.inference.detect import Predictor

_RUN_UP_FRAMES = 5  # after a jump, since a tracker reports nothing that it has seen only once
_FOLLOWS_SECONDS = 1.5
_KEPT_TRACKERS = 8


class Playback:
    """Pictures are asked for in runs. One that follows on from the last keeps its tracker, and so its tracks."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._trackers: OrderedDict[tuple[Path, str], tuple[float, Predictor]] = OrderedDict()

    def pictures(self, number: int, name: str, frames: Sequence[int]) -> Iterator[tuple[int, Picture]]:
        from trocar.workflows.inference.detect import Predictor

        with self._library.store.reading() as db:
            folder = find_model(db, number).folder
            video, source = self._library.open(db, name, min(frames))
        model = _loaded(folder)
        with self._library.store.reading() as db:
            classes, redaction = present_names(db, model.classes), Redaction.of_video(db, video)
        first = int(source.frames.searchsorted(min(frames)))
        time, predictor = self._trackers.pop((folder, name), (0.0, None))
        run_up = []
        if predictor is None or not 0 < source.times[first] - time <= _FOLLOWS_SECONDS:
            predictor = Predictor(model, None, track=True)
            run_up = source.frames[max(0, first - _RUN_UP_FRAMES) : first].tolist()
        for frame, picture in self._library.pictures(name, [*run_up, *frames]):
            time = float(source.times[source.frames.searchsorted(frame)])
            found = redaction.boxes(frame, model.detect([picture], predictor.floor)[0])
            boxes = redaction.boxes(frame, predictor.follow(found, time, Size.of(picture)))
            if frame not in run_up:
                yield frame, draw_boxes(picture, boxes, classes)
        self._trackers[folder, name] = time, predictor
        if len(self._trackers) > _KEPT_TRACKERS:
            self._trackers.popitem(last=False)


@lru_cache(maxsize=2)
def _loaded(folder: Path) -> Model:
    from trocar.workflows.inference.loading import load_model

    return load_model(folder)
