"""Tables whose figures are already worded, so that a page, a Markdown file and the terminal say the same."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trocar.core.words import percent

_PAGE_CHARACTERS = 92
_NAME_CHARACTERS = 16  # a longer word is broken


class Cell(NamedTuple):
    text: str
    spread: str = ""
    detail: str = ""
    """Small print, such as the number of trials."""

    def __str__(self) -> str:
        return self.text + (self.spread and f" ± {self.spread}") + (self.detail and f" ({self.detail})")


MISSING = Cell("–")


def percent_cell(share: float | None) -> Cell:
    return Cell(percent(share))


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}")


class Row(NamedTuple):
    names: Sequence[str]
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Table:
    title: str
    names: Sequence[str]
    """The titles of the first columns, which say what a row is."""
    columns: Sequence[str]
    rows: Sequence[Row]

    def condensed(self) -> Table:
        """Say once, in the title, a name that all of several rows share."""
        own = [n for n in range(len(self.names)) if len({row.names[n] for row in self.rows}) > 1]
        if not own:
            return self
        shared = [name for n, name in enumerate(self.rows[0].names) if n not in own]
        rows = [Row([row.names[n] for n in own], row.cells) for row in self.rows]
        return Table(" · ".join([self.title, *shared]), [self.names[n] for n in own], self.columns, rows)

    def pieces(self) -> list[Table]:
        """Its columns shared among tables that each fit the width of a printed page."""
        room, used = _PAGE_CHARACTERS - _NAME_CHARACTERS * len(self.names), 0
        groups: list[list[int]] = [[]]
        for n, column in enumerate(self.columns):
            texts = [str(row.cells[n]._replace(detail="")) for row in self.rows]
            width = 3 + max(map(len, [*texts, *(word[:_NAME_CHARACTERS] for word in column.split()), ""]))
            if groups[-1] and used + width > room:
                groups, used = [*groups, []], 0
            groups[-1].append(n)
            used += width
        return [
            replace(
                self,
                columns=[self.columns[n] for n in group],
                rows=[Row(row.names, [row.cells[n] for n in group]) for row in self.rows],
            )
            for group in groups
        ]

    def lines(self) -> list[list[str]]:
        """The header and the rows as plain text."""
        return [[*self.names, *self.columns], *([*row.names, *map(str, row.cells)] for row in self.rows)]

    def markdown(self) -> str:
        header, *rows = ([*map(markdown_text, line)] for line in self.lines())
        rule = ["---"] * len(self.names) + ["--:"] * len(self.columns)
        return "\n".join([f"### {markdown_text(self.title)}\n", *map(_markdown_row, [header, rule, *rows])])


class Section(NamedTuple):
    """It is left out if it has no tables."""

    title: str
    explanation: str
    tables: list[Table]


def markdown_text(text: str) -> str:
    """On one line, and with nothing that Markdown would take for markup or a link."""
    return re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
