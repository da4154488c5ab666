"""The data report. It holds counts and heat maps, and never a picture of a patient."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from trocar.core.choices import Split
from trocar.metrics.census import Census
from trocar.reports.page import render_page
from trocar.reports.plots import heat_picture
from trocar.reports.tables import Row, Table, count_cell

_COUNTS = {
    "boxes": "Boxes",
    "boxed_frames": "Boxed frames",
    "tagged_frames": "Tagged frames",
    "frames": "In view",
    "frames_alone": "Alone",
}


@dataclass(frozen=True)
class LabelCounts:
    classes: list[str]
    total: Census
    splits: dict[Split, Census]
    operations: dict[tuple[str, Split], Census]
    """An operation with a held-out block of time is on both sides."""

    def to_json(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "per_class": self._per_class(self.total),
            "per_split": {split: self._per_class(census) for split, census in self.splits.items()},
            "per_operation": [
                {"operation": operation, "split": split, "per_class": self._per_class(census)}
                for (operation, split), census in self.operations.items()
            ],
            "co_occurrence": self.total.together.tolist(),
        }

    def by_class(self) -> Table:
        return self._class_table("All frames", self.total)

    def by_split(self) -> list[Table]:
        titles = {"train": "Training frames", "test": "Held-out frames"}
        return [self._class_table(titles[split], census) for split, census in self.splits.items()]

    def by_operation(self) -> list[Table]:
        def table(key: str) -> Table:
            rows = [
                Row(names, [count_cell(counts[key]) for counts in self._per_class(census).values()])
                for names, census in self.operations.items()
            ]
            return Table(_COUNTS[key], ("Operation", "Split"), self.classes, rows)

        return [table(key) for key in _COUNTS]

    def gaps(self) -> list[str]:
        """The classes that one side of the split has no box of."""
        consequence = {"train": "No training frame has a box of", "test": "No held-out frame has a box to score for"}
        return [
            f"{consequence[split]} {', '.join(lacking)}."
            for split, census in self.splits.items()
            if (lacking := [name for name, boxes in zip(self.classes, census.boxes, strict=True) if not boxes])
        ]

    def _per_class(self, census: Census) -> Mapping[str, Mapping[str, int]]:
        return {name: census.counts(label) for label, name in enumerate(self.classes)}

    def _class_table(self, title: str, census: Census) -> Table:
        per_class = self._per_class(census)
        rows = [Row([name], [count_cell(counts[key]) for key in _COUNTS]) for name, counts in per_class.items()]
        return Table(title, ["Class"], list(_COUNTS.values()), rows)


def render(title: str, counts: LabelCounts, aspect: float) -> str:
    """`aspect` is the width over the height at which the heat maps are drawn."""
    total = counts.total
    return render_page(
        "labels.html",
        title=title,
        counts=counts,
        operations=len({operation for operation, _ in counts.operations}),
        together=total.together.tolist(),
        maps=[
            (name, int(boxes), heat.max() / boxes, heat_picture(heat, aspect))
            for name, boxes, heat in zip(counts.classes, total.boxes, total.heat, strict=True)
            if boxes
        ],
    )
