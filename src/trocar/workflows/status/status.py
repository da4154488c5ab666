"""`status`: what a project holds, and the next sensible command."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from trocar.core.words import counted
from trocar.project.effort import Effort, Tally
from trocar.project.labels import class_names
from trocar.project.models import ModelEntry, list_models
from trocar.project.origins import NO_REVISION
from trocar.project.queue import read_queue
from trocar.project.splits import footage
from trocar.project.store import Store, Transaction
from trocar.project.tallies import tallies
from trocar.project.videos import Video, list_videos
from trocar.workflows.videos.grouping import likely_operations

ENOUGH_TO_TRAIN = 10
_HELD_OUT_SHARE = 0.25
_MOST_PROPOSED = 5  # each needs boxes that teach nothing, and the command should fit on a line


class Advice(NamedTuple):
    command: str
    reason: str


@dataclass(frozen=True)
class Status:
    videos: list[Video]
    classes: list[str]
    train: Effort
    test: Effort
    queued_frames: int
    models: list[ModelEntry]
    next: Advice

    def to_json(self) -> dict[str, Any]:
        """The counts are over both splits."""
        return {
            "videos": [
                {"name": v.name, "operation": v.operation, "split": v.split, "frames": v.frames, **v.size._asdict()}
                | {"fps": v.fps, "path": str(v.path)}
                for v in self.videos
            ],
            "classes": self.classes,
            "boxed_frames": self.train.boxed_frames + self.test.boxed_frames,
            "tagged_frames": self.train.tagged_frames + self.test.tagged_frames,
            "boxes": self.train.boxes + self.test.boxes,
            "annotation_minutes": round(self.train.minutes + self.test.minutes, 2),
            "held_out_boxed_frames": self.test.boxed_frames,
            "queued_frames": self.queued_frames,
            "models": [
                {"number": m.number, "recipe": m.recipe, "qualifiers": m.qualifiers, "map50": m.map50}
                for m in self.models
            ],
            "next": self.next._asdict(),
        }


def status(store: Store) -> Status:
    if not store.file.exists():
        return Status([], [], Effort.of([]), Effort.of([]), 0, [], _ADD)
    with store.surveying() as db:
        videos, by_split = list_videos(db), tallies(db)
        train, test = by_split["train"], by_split["test"]
        queued = len(read_queue(db, "train")) + len(read_queue(db, "test"))
        taught, truth = Effort.sum(train.values()), Effort.sum(test.values())
        state = _State(train, test, taught, truth, queued, list_models(db))
        return Status(videos, class_names(db), taught, truth, queued, state.models, state.advice(db))


def operations_to_hold_out(train: Iterable[Video]) -> list[str]:
    """The last few to be added, or none if there is only one. Those that look like parts of one stay together."""
    wholes = likely_operations(list(train))
    last = wholes[1:][-min(max(1, round(_HELD_OUT_SHARE * len(wholes))), _MOST_PROPOSED) :]
    return list(dict.fromkeys(video.operation for parts in last for video in parts))


_ADD = Advice("trocar add VIDEO...", "There is nothing to train on yet.")


@dataclass(frozen=True)
class _State:
    train: Mapping[Video, Tally]
    test: Mapping[Video, Tally]
    taught: Effort
    truth: Effort
    queued: int
    models: list[ModelEntry]

    def advice(self, db: Transaction) -> Advice:
        latest = self.models[-1] if self.models else None
        if not self.train:
            if (first := next(iter(self.test), None)) is None:
                return _ADD
            return Advice(f"trocar hold-out --undo {shlex.quote(first.operation)}", "Everything is held out.")
        if not self.test and latest is None:
            return self._hold_out(db)
        if self.queued and (latest is not None or self.taught.boxed_frames < ENOUGH_TO_TRAIN):
            return Advice("trocar annotate", f"The queue has {counted(self.queued, 'frame')} to box.")
        if not self.taught.boxes or (latest is None and self.taught.boxed_frames < ENOUGH_TO_TRAIN):
            return Advice("trocar select --frames 100", "Training needs some boxed frames.")
        if latest is None:
            return Advice("trocar train", "There are enough boxes for a first model.")
        if latest.last_revision == NO_REVISION:
            return Advice("trocar train", f"Model {latest.number} learned from an import that has been undone.")
        if latest.last_revision < max(part.revision for part in self.train.values()):
            return Advice("trocar train", f"There are labels that model {latest.number} has not learned from.")
        if any(video.operation in latest.operations for video in self.test if video.split == "test"):
            return Advice("trocar train", f"Model {latest.number} trained on an operation that is now held out.")
        if self.test and not self.truth.boxed_frames:
            return Advice("trocar select --test --frames 50", "Scoring needs boxes on held-out frames.")
        if self.test and latest.map50 is None:
            return Advice("trocar evaluate", f"Model {latest.number} has not been scored.")
        unscored = "" if self.test else " Nothing is held out, so how well it does is unknown."
        return Advice("trocar detect VIDEO --out overlay.mp4", f"Model {latest.number} is ready to use.{unscored}")

    def _hold_out(self, db: Transaction) -> Advice:
        if names := shlex.join(operations_to_hold_out(self.train)):
            return Advice(f"trocar hold-out {names}", "A fair score needs operations that training never sees.")
        if len({video.operation for video in self.train}) > 1:
            return Advice("trocar group", "The videos look like parts of one operation. If not, hold some out.")
        *_, last = footage(db, "train")
        start = last.times[int(len(last.times) * (1 - _HELD_OUT_SHARE))]
        return Advice(
            f"trocar hold-out {shlex.quote(last.video.name)} --from {round(start, 1):g}",
            "With one operation, holding out its end, from this second on, gives a score, if an optimistic one. "
            "More operations are better.",
        )
