"""How sure a model is of the operations that were added since it was trained."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import groupby
from statistics import fmean

from trocar.core.detector import Detector
from trocar.core.errors import MediaError, ModelError
from trocar.project.models import ModelEntry
from trocar.project.notes import noted
from trocar.project.splits import footage_of
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.runtime.confidence import FLOOR, Confidence

_FRAMES = 40  # of a video
_MOST_VIDEOS = 20


def new_operations(db: Transaction, model: ModelEntry, videos: Iterable[Video]) -> dict[str, float]:
    """Its confidence on each, as a share of that on its training videos, lowest first. Each video is looked at once."""
    new = [video for video in videos if video.split == "train" and video.operation not in model.operations]
    if not new:
        return {}
    from trocar.runtime.card import ModelCard

    @cache
    def detector() -> Detector:
        from trocar.workflows.inference.loading import load_model

        return load_model(model.folder)

    def measure(video: Video) -> float | None:
        with suppress(MediaError):
            if part := footage_of(db, video, "train"):
                frames = part.frames[:: max(len(part.frames) // _FRAMES, 1)].tolist()
                return Confidence(detector().detect([each], FLOOR)[0] for _, each in part.source.pictures(frames)).value
        return None

    with suppress(ModelError):  # a user may have deleted the folder
        if usual := ModelCard.read(model.folder).training.confidence:
            keys = {video: f"{model.number} {usual} {video.content_hash}" for video in new[-_MOST_VIDEOS:]}
            found = sorted(
                (v.operation, c / usual) for v, c in noted(db.folder, "confidence", keys, measure).items() if c
            )
            shares = {name: fmean(share for _, share in own) for name, own in groupby(found, lambda each: each[0])}
            return dict(sorted(shares.items(), key=lambda each: each[1]))
    return {}
