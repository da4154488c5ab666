"""The evaluation report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trocar.metrics.bootstrap import BLOCK_SECONDS, MIN_UNITS
from trocar.metrics.presence import Presence
from trocar.metrics.scores import Scores
from trocar.metrics.stability import Stability
from trocar.reports.class_curves import precision_recall
from trocar.reports.page import render_page
from trocar.reports.stability import EXPLANATION, video_tables
from trocar.reports.tables import Section


class Finding(NamedTuple):
    text: str
    command: str


@dataclass(frozen=True)
class Context:
    """What a reader needs to know that the scores do not say."""

    model: str
    facts: Mapping[str, str]
    caveats: Sequence[str]
    """Shown above the scores."""
    pictures: Sequence[tuple[str, bytes]] = ()
    """Captioned JPEGs of the worst frames. They may show a patient, so there are none unless asked for."""
    sections: Sequence[Section] = ()
    advice: Sequence[Finding] = ()


def render(
    scores: Scores, context: Context, stability: Sequence[Stability] = (), presence: Presence | None = None
) -> str:
    return render_page(
        "evaluation.html",
        scores=scores,
        presence=presence,
        context=context,
        curves={name: precision_recall(result) for name, result in scores.per_class.items() if result.ap50 is not None},
        confusion=scores.confusion.tolist(),
        stability=video_tables(stability),
        stability_explanation=EXPLANATION,
        iou_curves=[(curve, _iou_curve(curve)) for curve in stability],
        block_seconds=BLOCK_SECONDS,
        min_units=MIN_UNITS,
    )


def _iou_curve(curve: Stability) -> bytes:
    from trocar.reports.plots import iou_curve  # matplotlib is slow to import, and few videos are dense

    return iou_curve(curve, width=5)
