"""`status`: what a project holds, and the next sensible command."""

from dataclasses import dataclass, field, replace
from typing import Any

from trocar.project.effort import Effort
from trocar.project.labels import class_names
from trocar.project.models import ModelEntry, list_models
from trocar.project.queue import read_queue
from trocar.project.store import Store
from trocar.project.tallies import tallies
from trocar.project.videos import Video, list_videos
from trocar.workflows.status.advice import ADD_VIDEOS, Advice, advise
from trocar.workflows.status.confidence import new_operations


@dataclass(frozen=True)
class Status:
    videos: list[Video]
    classes: list[str]
    train: Effort
    test: Effort
    queued_frames: int
    models: list[ModelEntry]
    next: Advice
    confidence: dict[str, float] = field(default_factory=dict)
    """The latest model's on each operation added since, as a share of that on its training videos, lowest first."""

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
                | {"presence_map": m.score and m.score.presence_map, "caveats": m.score.caveats if m.score else []}
                for m in self.models
            ],
            "confidence": {name: round(share, 2) for name, share in self.confidence.items()},
            "next": {"command": self.next.command, "reason": self.next.reason},
        }


def status(store: Store) -> Status:
    if not store.file.exists():
        start = replace(ADD_VIDEOS, reason=f"There is no project in {store.folder} yet.")
        return Status([], [], Effort.of([]), Effort.of([]), 0, [], start)
    with store.surveying() as db:
        by_split = tallies(db)
        train, test = (Effort.sum(by_split[split].values()) for split in ("train", "test"))
        queued = len(read_queue(db, "train")) + len(read_queue(db, "test"))
        models, [step, *_] = list_models(db), advise(db, by_split)
        confidence = new_operations(db, models[-1], by_split["train"]) if models else {}
        return Status(list_videos(db), class_names(db), train, test, queued, models, step, confidence)
