"""What is worth doing next. `status` and the studio both ask here."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from trocar.core.choices import Split
from trocar.core.words import counted
from trocar.project.effort import Effort, Tally
from trocar.project.labels import class_names
from trocar.project.models import ModelEntry, list_models
from trocar.project.queue import read_queue
from trocar.project.revisions import NO_REVISION
from trocar.project.splits import footage
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.runtime.confidence import FRAMES_TO_ADAPT, POOR, probably_poor
from trocar.training.options import recipes_taking
from trocar.workflows.status.confidence import new_operations
from trocar.workflows.status.split import HELD_OUT_SHARE, propose_split

_ENOUGH_TO_TRAIN = 10
_ENOUGH_TO_SCORE = 20
_BOXES_PER_CLASS = 10
_TAGGED_SECONDS_PER_BOXED_FRAME = 5
_CROPS_WORTH_A_VISIT = 30

Action = Literal[
    "add", "relink", "group", "hold-out", "hold-out-block", "undo-hold-out",
    "box", "box-held-out", "tag", "tag-held-out", "verify", "train", "adapt", "evaluate", "detect",
]  # fmt: skip


@dataclass(frozen=True)
class Advice:
    action: Action
    command: str
    reason: str
    operations: tuple[str, ...] = ()
    """Those to hold out, give back or adapt to. For a block, the video."""
    start: float | None = None
    """The second at which a block begins."""
    model: int | None = None
    """The one that training should carry on from."""


ADD_VIDEOS = Advice("add", "trocar add VIDEO...", "There is nothing to train on yet.")


def advise(db: Transaction, tallies: Mapping[Split, Mapping[Video, Tally]], crops: int = 0) -> list[Advice]:
    """Every kind of step that is worth taking, the most pressing first. There is always one.

    `crops` is how many of the model's boxes wait for a verdict.
    """
    if not tallies["train"]:
        if (first := next(iter(tallies["test"]), None)) is None:
            return [ADD_VIDEOS]
        command = f"trocar hold-out --undo {shlex.quote(first.operation)}"
        return [Advice("undo-hold-out", command, "Everything is held out.", (first.operation,))]
    adviser = _Adviser(db, tallies["train"], tallies["test"])
    steps: dict[Action, Advice] = {}
    for step in chain(adviser.towards_a_scored_model(), adviser.towards_a_better_model(crops)):
        steps.setdefault(step.action, step)
    return list(steps.values())


class _Adviser:
    def __init__(self, db: Transaction, train: Mapping[Video, Tally], test: Mapping[Video, Tally]) -> None:
        self._db, self._train, self._test = db, train, test
        self._training, self._truth = Effort.sum(train.values()), Effort.sum(test.values())
        self._queued = {"train": len(read_queue(db, "train")), "test": len(read_queue(db, "test"))}
        self._model = next(reversed(list_models(db)), None)

    def towards_a_scored_model(self) -> Iterator[Advice]:
        model, few = self._model, self._training.boxed_frames < _ENOUGH_TO_TRAIN
        if not self._test and not model:
            yield self._hold_out()
        if (queued := sum(self._queued.values())) and (model or few):
            action: Action = "box" if self._queued["train"] else "box-held-out"
            yield Advice(action, "trocar annotate", f"The queue has {counted(queued, 'frame')} to box.")
        if not self._training.boxes or (few and not model):
            yield self._box(f"Box {counted(_ENOUGH_TO_TRAIN, 'frame')} or so, and a model can start to help.")
        elif reason := self._why_train():
            earlier = self._model_to_adapt()
            yield Advice(
                "train", f"trocar train --from {earlier}" if earlier else "trocar train", reason, model=earlier
            )
        elif model:
            yield from self._adapt(model)
        if self._test and not self._truth.boxed_frames and not self._truth.tagged_frames:
            yield self._box_held_out(
                "Scoring needs labels on held-out frames. Tags are the cheapest: they give presence AP, which scores "
                "what is in view. Boxes also score where it is."
            )
            yield Advice("tag-held-out", "trocar annotate", "Tags on held-out clips are the cheapest honest score.")
        elif model and self._test and (not model.score or (model.map50 is None and self._truth.boxes)):
            yield Advice("evaluate", "trocar evaluate", f"Model {model.number} has not been scored.")
        if model:
            unscored = "" if self._test else " Nothing is held out, so how well it does is unknown."
            reason = f"Model {model.number} is ready to use.{unscored}"
            yield Advice("detect", "trocar detect VIDEO --out overlay.mp4", reason)

    def towards_a_better_model(self, crops: int) -> Iterator[Advice]:
        tallies, names = self._train.values(), class_names(self._db)
        if not self._test:
            yield self._hold_out()
        elif self._truth.boxed_frames < _ENOUGH_TO_SCORE:
            yield self._box_held_out(f"A score for boxes needs {_ENOUGH_TO_SCORE} or more boxed frames held out.")
        filmed, tagged = sum(each.footage_seconds for each in tallies), sum(each.tagged_seconds for each in tallies)
        if tagged < min(filmed / 2, _TAGGED_SECONDS_PER_BOXED_FRAME * self._training.boxed_frames):
            reason = "Tags teach the model which instrument is which, for far less time than boxes."
            yield Advice("tag", "trocar annotate", reason)
        if crops >= _CROPS_WORTH_A_VISIT:
            reason = f"The model has drawn {counted(crops, 'box')} that need only a glance each."
            yield Advice("verify", "trocar annotate", reason)
        counts = [(sum(each.class_boxes[label] for each in tallies), name) for label, name in enumerate(names)]
        if counts and (rarest := min(counts))[0] < _BOXES_PER_CLASS:
            yield self._box(f"{rarest[1]} has only {counted(rarest[0], 'box')}.")
        yield self._box("More boxes help most on the frames that the model is least sure of.")

    def _why_train(self) -> str | None:
        if not (model := self._model):
            return "There are enough boxes for a first model."
        if not model.folder.exists():
            return f"The folder of model {model.number} is gone."
        if model.last_revision == NO_REVISION:
            return f"Model {model.number} learned from an import that has been undone."
        if model.last_revision < max(each.revision for each in self._train.values()):
            return f"There are labels that model {model.number} has not learned from."
        if self._saw_held_out(model):
            return f"Model {model.number} trained on an operation that is now held out."
        return None

    def _model_to_adapt(self) -> int | None:
        """Adapting is quicker than training anew, if all that is new is in operations that a sound model never saw."""
        model = self._model
        if not (model and model.recipe in recipes_taking("from_") and model.folder.exists()):
            return None
        if model.last_revision == NO_REVISION or self._saw_held_out(model):
            return None
        changed = {video.operation for video, each in self._train.items() if each.revision > model.last_revision}
        return None if changed & {*model.operations} else model.number

    def _saw_held_out(self, model: ModelEntry) -> bool:
        return any(video.operation in model.operations for video in self._test if video.split == "test")

    def _adapt(self, model: ModelEntry) -> Iterator[Advice]:
        shares = new_operations(self._db, model, self._train)
        if poor := [name for name, share in shares.items() if share < POOR]:
            named = shlex.join(word for name in poor for word in ("--operation", name))
            others = f" So it may be on {', '.join(poor[1:])}." * (len(poor) > 1)
            reason = f"{probably_poor(shares[poor[0]], poor[0])}{others} A few boxed frames there help most."
            yield Advice("adapt", f"trocar select {named} --frames {FRAMES_TO_ADAPT * len(poor)}", reason, tuple(poor))

    def _box(self, reason: str) -> Advice:
        return Advice("box", "trocar annotate" if self._queued["train"] else "trocar select --frames 100", reason)

    def _box_held_out(self, reason: str) -> Advice:
        command = "trocar annotate" if self._queued["test"] else "trocar select --test --frames 50"
        return Advice("box-held-out", command, reason)

    def _hold_out(self) -> Advice:
        if names := propose_split(self._train):
            reason = "A fair score needs operations that training never sees."
            return Advice("hold-out", f"trocar hold-out {shlex.join(names)}", reason, tuple(names))
        if len({video.operation for video in self._train}) > 1:
            reason = "The videos look like parts of one operation. If not, hold some out."
            return Advice("group", "trocar group", reason)
        *_, last = footage(self._db, "train")
        if len(last.frames) == 1:
            reason = "Loose pictures count as one operation, and a fair score needs another that training never sees."
            return Advice("add", "trocar add --test VIDEO...", reason)
        start = round(float(last.times[int(len(last.times) * (1 - HELD_OUT_SHARE))]), 1)
        return Advice(
            "hold-out-block",
            f"trocar hold-out {shlex.quote(last.video.name)} --from {start:g}",
            "With one operation, holding out its end, from this second on, gives a score, if an optimistic one. "
            "More operations are better.",
            (last.video.name,),
            start,
        )
