"""Long tasks, the models with their reports and errors, the analysis, and what is held out for scoring."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, FiniteFloat

from trocar.core.errors import ProjectError
from trocar.metrics.errors import KINDS, Kind
from trocar.project.models import ModelEntry, find_model, list_models
from trocar.project.tallies import tallies
from trocar.studio.routes.browse import PAGE
from trocar.studio.state import Studio
from trocar.studio.tasks import ANALYSIS_FOLDER, Task
from trocar.workflows.annotation.changes import Index
from trocar.workflows.annotation.errors import errors_by_kind
from trocar.workflows.status.advice import Advice, advise
from trocar.workflows.videos.hold_out import hold_out_block, move_operations

router = APIRouter()

AnalysisFile = Literal["report.html", "intervals.csv", "operations.csv", "instruments.csv"]

_HOLDING_OUT = ("hold-out", "hold-out-block")
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


class HoldOut(BaseModel):
    operations: Annotated[list[str], Field(min_length=1)]
    start: FiniteFloat | None = None
    """With it, only the rest of one video from this second on."""
    undo: bool = False


@router.get("/results")
def results(studio: Studio) -> dict[str, object]:
    """The `remedies` are steps of which one is needed before any model can be scored.

    `poor` is the step that mends the latest model on new operations, and `adaptable` that model once it has been taken.
    """
    with studio.store.surveying() as db:
        by_split, models = tallies(db), list_models(db)
        steps = advise(db, by_split)
    has_truth = any(each.boxes or each.tagged_frames for each in by_split["test"].values())
    needed = ("tag-held-out", "box-held-out") if by_split["test"] else (*_HOLDING_OUT, "group")
    folder = studio.store.folder / ANALYSIS_FOLDER
    return {
        "can_train": any(each.boxes for each in by_split["train"].values()),
        "adaptable": next((step.model for step in steps if step.action == "train"), None),
        "poor": next((step for step in steps if step.action == "adapt"), None),
        "models": [_model_json(model) for model in models],
        "remedies": [] if has_truth else [step for step in steps if step.action in needed],
        "analysis": [name for name in get_args(AnalysisFile) if (folder / name).is_file()],
    }


@router.get("/report")
def report(studio: Studio, model: Index) -> FileResponse:
    with studio.store.reading() as db:
        score = find_model(db, model).score
    if not (score and score.report and score.report.is_file()):
        raise ProjectError(f"Model {model} has no report. Score it again in Results.")
    return _report(score.report)


@router.get("/errors")
def errors(studio: Studio, model: Index, kind: Kind | None = None, after: Index = 0) -> dict[str, object]:
    """A page of the frames with one kind of error, by default the commonest."""
    with studio.store.reading() as db:
        found = errors_by_kind(db, model)
        counts = {each: sum(map(len, found[each].values())) for each in KINDS}
        kind = kind or max(KINDS, key=counts.__getitem__)
        page = [*found[kind].items()][after : after + PAGE]
        sources = {name: studio.library.open(db, name)[1] for name in {key.video for key, _ in page}}
    frames = [
        key._asdict() | {"size": sources[key.video].size(key.frame), "errors": [each._asdict() for each in shown]}
        for key, shown in page
    ]
    more = after + PAGE < len(found[kind])
    return {"kind": kind, "counts": counts, "frames": frames, "after": after + PAGE if more else None}


@router.get("/analysis")
def analysis(studio: Studio, file: AnalysisFile) -> FileResponse:
    if not (path := studio.store.folder / ANALYSIS_FOLDER / file).is_file():
        raise ProjectError("There is no analysis. Make one in Results.")
    return _report(path) if path.suffix == ".html" else FileResponse(path, media_type="text/csv", filename=file)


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


@router.post("/task/start")
def start_task(studio: Studio, task: Task) -> None:
    studio.tasks.start(task)


@router.post("/task/stop")
def stop_task(studio: Studio) -> None:
    studio.tasks.stop()


def _report(path: Path) -> FileResponse:
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})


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
