"""How objects show themselves in Jupyter: as small tables. Never with pictures, which a notebook would save."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice

_MOST_ROWS = 30


def html_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first = list(islice(rows, _MOST_ROWS + 1))
    lines = [_row("th", headings), *(_row("td", row) for row in first[:_MOST_ROWS])]
    more = _row("td", ["…"]) if len(first) > _MOST_ROWS else ""
    return html_text(title, "b") + (f"<table>{''.join(lines)}{more}</table>" if first else "")


def html_facts(title: str, facts: Mapping[str, object]) -> str:
    rows = (f"<tr><th>{escape(name)}</th><td>{escape(str(value))}</td></tr>" for name, value in facts.items())
    return f"{html_text(title, 'b')}<table>{''.join(rows)}</table>"


def html_text(text: str, tag: str = "span") -> str:
    return f"<p><{tag}>{escape(text)}</{tag}></p>"


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape('' if cell is None else str(cell))}</{tag}>" for cell in cells) + "</tr>"
