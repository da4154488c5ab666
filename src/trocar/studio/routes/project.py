"""The project as a whole: its pulse, classes, what to box, and the overview."""

import hashlib
import secrets
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, StringConstraints

from trocar.core.errors import ProjectError
from trocar.media.overlay import class_colour
from trocar.project.guides import Example, Guide, read_guides, write_guide
from trocar.project.labels import class_names, labels_by_id
from trocar.project.people import annotator_names
from trocar.project.point_names import read_schema
from trocar.project.queue import passed_entries
from trocar.project.revisions import change_stamp
from trocar.project.splits import stretches
from trocar.project.store import Transaction
from trocar.project.videos import list_videos
from trocar.studio.state import Studio
from trocar.studio.wire import Signed
from trocar.workflows.annotation.changes import Corners, Frame, Index
from trocar.workflows.annotation.classes import ClassChange, change_classes
from trocar.workflows.annotation.overview import Overview, overview

router = APIRouter()

_RUN = secrets.token_hex(4)
"""Tells a page that the server has restarted."""


class ExampleBox(Frame):
    xyxy: Corners


class ClassGuide(BaseModel):
    id: Index
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
    example: ExampleBox | None


@router.post("/pulse")
def pulse(studio: Studio, caller: Signed) -> dict[str, object]:
    """What a page asks every second. It also shows that its user is still there."""
    studio.leases.renew(caller.annotator)
    model, tasks, folder = studio.assistant, studio.tasks, studio.store.folder
    with studio.store.reading() as db:
        guides, people = read_guides(db), annotator_names(db)
        classes, videos = _classes(db, guides), _videos(db)
        facts = {"labels": change_stamp(db), "passed": len(passed_entries(db))}
    return facts | {
        "id": hashlib.sha256(bytes(folder)).hexdigest(),
        "project": folder.name,
        "started": bool(classes and (guides or people)),
        "classes": classes,
        "videos": videos,
        "people": people,
        "news": f"{_RUN}-{model.news}",
        "model": {"enabled": model.enabled, "refits": model.refits, "step": model.step, "problem": model.problem},
        "task": dict(tasks.latest or {}, progress=(ahead := tasks.forecast) and ahead.outlook, problem=tasks.problem),
    }


@router.post("/classes")
def classes(studio: Studio, classes: Annotated[list[ClassChange], Body()], added: Annotated[list[str], Body()]) -> None:
    change_classes(studio.store, classes, added)
    with studio.store.reading() as db:
        has_begun = annotator_names(db)
    if has_begun:  # on the first run, nothing is learned before it is known what to hold out
        studio.assistant.learn()


@router.post("/guides")
def save_guides(studio: Studio, guides: Annotated[list[ClassGuide], Body(embed=True)]) -> None:
    with studio.store.writing() as db:
        if {each.id for each in guides} - labels_by_id(db).keys():
            raise ProjectError("Someone has just merged or deleted a class. Reload the page.")
        for each in guides:
            if box := each.example:
                studio.library.open(db, *box.key)
            write_guide(db, each.id, Guide(each.note, Example(*box.key, box.xyxy) if box else None))


@router.get("/overview")
def get_overview(studio: Studio) -> Overview:
    studio.assistant.wake()
    return overview(studio.library, studio.assistant)


def _classes(db: Transaction, guides: dict[int, Guide]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    points = read_schema(db).to_dict(class_names(db))
    for (class_id, label), name in zip(labels_by_id(db).items(), class_names(db), strict=True):
        (note, example), colour = guides.get(class_id, Guide()), f"#{bytes(class_colour(label)).hex()}"
        facts = {"id": class_id, "name": name, "colour": colour, "points": points.get(name, [])}
        rows.append(facts | {"note": note, "example": example and example._asdict()})
    return rows


def _videos(db: Transaction) -> list[dict[str, object]]:
    return [
        {"name": video.name, "operation": video.operation, "split": video.split, "size": video.size, "fps": video.fps}
        | {"hasHeldOut": video.split == "test" or bool(stretches(db, video, "test"))}
        for video in list_videos(db)
    ]
