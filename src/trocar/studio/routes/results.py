"""Training, the models and their reports, and what is held out to score them."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, FiniteFloat

from trocar.core.errors import ProjectError
from trocar.project.models import ModelEntry, find_model, list_models
from trocar.project.tallies import tallies
from trocar.studio.state import Studio
from trocar.workflows.annotation.changes import Index
from trocar.workflows.status.advice import Advice, advise
from trocar.workflows.videos.hold_out import hold_out_block, move_operations

router = APIRouter()

_HOLDING_OUT = ("hold-out", "hold-out-block")
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


class HoldOut(BaseModel):
    operations: Annotated[list[str], Field(min_length=1)]
    start: FiniteFloat | None = None
    """With it, only the rest of one video from this second on."""
    undo: bool = False


@router.get("/results")
def results(studio: Studio) -> dict[str, object]:
    """The `obstacle` is the step without which no model can be scored."""
    with studio.store.surveying() as db:
        by_split, models = tallies(db), list_models(db)
        steps = advise(db, by_split)
    has_truth = any(each.boxes or each.tagged_frames for each in by_split["test"].values())
    needed = ("box-held-out",) if by_split["test"] else (*_HOLDING_OUT, "group")
    return {
        "can_train": any(each.boxes for each in by_split["train"].values()),
        "models": [_model_json(model) for model in models],
        "obstacle": None if has_truth else next((step for step in steps if step.action in needed), None),
    }


@router.get("/report")
def report(studio: Studio, model: Index) -> FileResponse:
    with studio.store.reading() as db:
        score = find_model(db, model).score
    if not (score and score.report and score.report.is_file()):
        raise ProjectError(f"Model {model} has no report. Score it again in Results.")
    return FileResponse(score.report, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/hold-out")
def proposal(studio: Studio) -> Advice | None:
    """None if something is held out already, or the videos must be grouped first."""
    with studio.store.surveying() as db:
        return next((step for step in advise(db, tallies(db)) if step.action in _HOLDING_OUT), None)


@router.post("/hold-out")
def hold_out(studio: Studio, body: HoldOut) -> None:
    if body.start is None:
        move_operations(studio.store, body.operations, "train" if body.undo else "test")
    else:
        hold_out_block(studio.store, body.operations[0], body.start, None)
    studio.assistant.learn()


@router.post("/training/start")
def start_training(studio: Studio, model: Annotated[Index | None, Body(embed=True)] = None) -> None:
    studio.training.start(model)


@router.post("/training/stop")
def stop_training(studio: Studio) -> None:
    studio.training.stop()


def _model_json(model: ModelEntry) -> dict[str, object]:
    score = model.score
    return {
        "number": model.number,
        "operations": model.operations,
        "map50": score and score.map50,
        "presence_map": score and score.presence_map,
        "caveats": [*model.qualifiers, *(score.caveats if score else [])],
        "has_report": bool(score and score.report and score.report.is_file()),
    }
