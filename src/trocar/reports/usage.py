"""The usage timeline as a page, without pictures."""

from collections.abc import Mapping

from trocar.metrics.usage import LONGEST_FRAME, Usage
from trocar.reports.page import render_page


def render(videos: Mapping[str, Usage]) -> str:
    return render_page(
        "usage.html",
        title="Instruments in view",
        kind="Usage",
        videos=videos,
        longest_frame=LONGEST_FRAME,
        clock=_clock,
    )


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
