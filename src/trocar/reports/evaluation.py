"""The evaluation report: one HTML file that loads nothing and runs nothing, so it is safe to pass around."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from trocar.core.words import percent
from trocar.metrics.bootstrap import BLOCK_SECONDS, MIN_UNITS
from trocar.metrics.scores import Scores
from trocar.reports.plots import precision_recall


@dataclass(frozen=True)
class Context:
    """What a reader needs to know that the scores do not say."""

    model: str
    facts: Mapping[str, str]
    caveats: Sequence[str]
    """Shown above the scores."""
    pictures: Sequence[tuple[str, bytes]] = ()
    """Captioned JPEGs of the worst frames. They may show a patient, so there are none unless asked for."""


def render(scores: Scores, context: Context) -> str:
    environment = Environment(
        loader=PackageLoader("trocar.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, thousands="{:,}".format, data_uri=_data_uri)
    return environment.get_template("evaluation.html").render(
        scores=scores,
        context=context,
        curves={name: precision_recall(result) for name, result in scores.per_class.items() if result.ap50 is not None},
        confusion=scores.confusion.tolist(),
        block_seconds=BLOCK_SECONDS,
        min_units=MIN_UNITS,
    )


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
