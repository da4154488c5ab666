"""The audit's suspects, one at a time."""

from fastapi import APIRouter
from pydantic import Field

from trocar.core.choices import Split
from trocar.studio.state import Studio
from trocar.studio.wire import Signed
from trocar.workflows.annotation.auditing import OpenSuspect, suggested_fix, worklist
from trocar.workflows.annotation.changes import Box

router = APIRouter()


class Take(Signed):
    split: Split
    later: list[tuple[str, str]] = Field(default_factory=list)
    first: tuple[str, str] | None = None
    """One whose decision has just been undone."""


@router.post("/suspects/take")
def take(studio: Studio, body: Take) -> dict[str, object] | None:
    """None if there has been no audit."""
    with studio.store.surveying() as db:
        if (work := worklist(db, studio.library, body.split)) is None:
            return None
        free = {each.key: each for each in work.waiting if each.key not in body.later}
        taken, _ = studio.leases.take("suspects", body.annotator, sorted(free, key=lambda key: key != body.first), 1)
        progress: dict[str, object] = {"done": work.done, "left": len(work.waiting)}
        if not taken:
            return progress
        fix = suggested_fix(db, studio.library, found := free[taken[0]], body.split)
    return progress | {"suspect": _suspect_json(found, body.split) | {"fix": fix and fix._asdict()}}


def _suspect_json(found: OpenSuspect, split: Split) -> dict[str, object]:
    suspect = found.suspect
    is_shown = suspect.suggested_box and split == "train" and suspect.kind != "wrong class"
    suggested = {"xyxy": suspect.suggested_box, "label": found.suggested_label} if is_shown else None
    return {
        "name": found.name,
        "video": suspect.video,
        "frame": suspect.frame,
        "kind": suspect.kind,
        "reason": suspect.reason,
        "box": next(iter(Box.rows(found.boxes[found.doubted], found.part.labels.keypoints)), None),
        "suggested": suggested,
        "frames": found.shown_frames if suspect.frames else None,
    }
