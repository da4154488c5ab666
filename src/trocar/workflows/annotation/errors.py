"""The errors of a model's last evaluation, frame by frame."""

from collections import defaultdict
from typing import NamedTuple

from trocar.core.frames import FrameId
from trocar.project.classes import present_names
from trocar.project.labels import class_names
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
    names = [*{name for each in errors for name in (each.found_class, each.true_class) if name}]
    present, videos = dict(zip(names, present_names(db, names), strict=True)), {v.name for v in list_videos(db)}
    labels = {name: label for label, name in enumerate(class_names(db))}

    def box(name: str | None, xyxy: list[float] | None, score: float | None = None) -> Box | None:
        facts = {"xyxy": xyxy, "score": 1 if score is None else score}
        return Box.model_validate(facts | {"label": labels[present[name]]}) if name else None

    kinds: dict[str, dict[FrameId, list[ShownError]]] = defaultdict(lambda: defaultdict(list))
    for each in errors:
        if each.video in videos and all(present[n] in labels for n in (each.found_class, each.true_class) if n):
            shown = ShownError(box(each.found_class, each.found, each.score), box(each.true_class, each.truth))
            kinds[each.kind][FrameId(each.video, each.frame)].append(shown)
    return kinds
