"""HOTA, IDF1 and MOTA: the bridge to TrackEval. Classes play no part, as in MOTChallenge."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.boxes import NO_TRACK, Boxes, box_intersections, box_iou
from trocar.core.errors import TrocarError

INSTALL = "pip install --no-deps trackeval pycocotools tabulate"
"""TrackEval asks for opencv-python, which would overwrite the headless build and fail on a server."""


@dataclass(frozen=True)
class TrackScores:
    hota: float
    deta: float
    """HOTA's part for detection."""
    assa: float
    """HOTA's part for association."""
    idf1: float
    mota: float
    """It may be below 0."""
    id_switches: int


@dataclass(frozen=True)
class Tracking:
    overall: TrackScores
    per_video: dict[str, TrackScores]

    def to_json(self) -> dict[str, Any]:
        return asdict(self.overall) | {"per_video": {name: asdict(each) for name, each in self.per_video.items()}}


def has_tracks(frames: Sequence[Boxes]) -> bool:
    """Whether there are objects, and each belongs to a track."""
    tracks = Boxes.join(frames).objects.tracks
    return len(tracks) > 0 and bool((tracks != NO_TRACK).all())


def score_tracks(videos: Mapping[str, tuple[Sequence[Boxes], Sequence[Boxes]]]) -> Tracking:
    """Each video has its true boxes and its tracked detections, frame by frame."""
    try:
        from trackeval.metrics import CLEAR, HOTA, Identity
    except ImportError as error:
        raise TrocarError(f"Tracks are scored by TrackEval, which is not installed: `{INSTALL}`.") from error
    metrics = [HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False})]
    sequences = {name: _sequence(*sides) for name, sides in videos.items()}
    results = [{name: metric.eval_sequence(data) for name, data in sequences.items()} for metric in metrics]
    return Tracking(
        _scores(*(metric.combine_sequences(result) for metric, result in zip(metrics, results, strict=True))),
        {name: _scores(*(result[name] for result in results)) for name in sequences},
    )


def _scores(hota: dict[str, Any], clear: dict[str, Any], identity: dict[str, Any]) -> TrackScores:
    whole, detection, association = (float(np.mean(hota[key])) for key in ("HOTA", "DetA", "AssA"))
    return TrackScores(whole, detection, association, float(identity["IDF1"]), float(clear["MOTA"]), int(clear["IDSW"]))


def _sequence(truth: Sequence[Boxes], found: Sequence[Boxes]) -> dict[str, Any]:
    """What TrackEval's readers make of a video."""
    found = [_not_ignored(boxes, frame) for boxes, frame in zip(found, truth, strict=True)]
    truth = [frame.objects for frame in truth]
    data: dict[str, Any] = {
        "num_timesteps": len(truth),
        "similarity_scores": [box_iou(a.xyxy, b.xyxy) for a, b in zip(truth, found, strict=True)],
    }
    for side, frames in (("gt", truth), ("tracker", found)):
        ids = _identities(frames)
        data[f"{side}_ids"] = np.split(ids, np.cumsum([len(boxes) for boxes in frames])[:-1])
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(np.unique(ids)), len(ids)
    return data


def _identities(frames: Sequence[Boxes]) -> Ints:
    """Numbered from 0. Where a frame has one number twice, the file has numbered each class's tracks apart."""
    boxes, by_class = Boxes.join(frames), any(len(set(frame.tracks)) < len(frame) for frame in frames)
    _, identities = np.unique(np.column_stack([boxes.tracks, boxes.labels * by_class]), axis=0, return_inverse=True)
    return np.ravel(identities)


def _not_ignored(found: Boxes, truth: Boxes) -> Boxes:
    iou = box_iou(found.xyxy, truth.objects.xyxy).max(axis=1, initial=0)
    ignored = box_intersections(found.xyxy, truth[truth.ignore].xyxy).max(axis=1, initial=0)
    return found[(iou >= 0.5) | (ignored <= found.areas / 2)]
