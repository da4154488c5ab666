"""The errors of a model's last evaluation, frame by frame."""

from collections import defaultdict
from typing import NamedTuple

from trocar.core.frames import FrameId
from trocar.project.classes import present_labels
from trocar.project.models import find_model
from trocar.project.store import Transaction
from trocar.project.videos import list_videos
from trocar.workflows.annotation.changes import Box
from trocar.workflows.evaluation.error_list import read_errors


class ShownError(NamedTuple):
    found: Box | None
    truth: Box | None


def errors_by_kind(db: Transaction, number: int) -> dict[str, dict[FrameId, list[ShownError]]]:
    """Under today's classes. Those of a video or a class that has gone since are left out."""
    score = find_model(db, number).score
    errors = read_errors(score.report) if score and score.report else []
    labels = present_labels(db, {name for each in errors for name in (each.found_class, each.true_class) if name})
    videos = {video.name for video in list_videos(db)}

    def box(name: str | None, xyxy: list[float] | None, score: float | None = None) -> Box | None:
        facts = {"xyxy": xyxy, "score": 1 if score is None else score}
        return Box.model_validate(facts | {"label": labels[name]}) if name else None

    kinds: dict[str, dict[FrameId, list[ShownError]]] = defaultdict(lambda: defaultdict(list))
    for each in errors:
        if each.video in videos and all(name in labels for name in (each.found_class, each.true_class) if name):
            shown = ShownError(box(each.found_class, each.found, each.score), box(each.true_class, each.truth))
            kinds[each.kind][FrameId(each.video, each.frame)].append(shown)
    return kinds
