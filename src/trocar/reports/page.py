"""What the reports share. Each is one HTML file that loads nothing and runs nothing, so it is safe to pass around."""

import base64
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from trocar.core.words import counted, percent
from trocar.formats.files import disk_errors
from trocar.media.owned import output
from trocar.reports.tables import Section


def render_page(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("trocar.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, counted=counted, thousands="{:,}".format, data_uri=_data_uri)
    return environment.get_template(template).render(values, today=date.today().isoformat())


def render_sections(
    kind: str,
    title: str,
    lead: str,
    caveats: Sequence[str],
    sections: Sequence[Section],
    plots: Mapping[str, bytes] = {},
) -> str:
    """A report that is only tables, and perhaps small plots by their captions."""
    return render_page("sections.html", kind=kind, title=title, lead=lead, caveats=caveats, all=sections, plots=plots)


def write_page(path: Path, text: str) -> Path:
    with disk_errors(path, "write"), output(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
    return path


def _data_uri(content: bytes, media_type: str = "image/svg+xml") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
