"""The project as a whole: classes, videos, the overview and training."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Body

from trocar.media.overlay import class_colour
from trocar.project.labels import class_names, merge_classes
from trocar.project.splits import stretches
from trocar.project.videos import list_videos
from trocar.studio.state import Studio
from trocar.studio.wire import Name, Signed
from trocar.workflows.annotation.overview import Overview, overview
from trocar.workflows.upkeep.classes import Classes
from trocar.workflows.videos.hold_out import move_operations

router = APIRouter()

_RUN = secrets.token_hex(4)
"""Tells a page that the server has restarted."""


@router.post("/pulse")
def pulse(studio: Studio, caller: Signed) -> dict[str, object]:
    """What a page asks every second. It also shows that its user is still there."""
    for leases in (studio.frames, studio.clips, studio.crops):
        leases.renew(caller.annotator)
    with studio.store.reading() as db:
        names = class_names(db)
        videos = [
            {"name": video.name, "split": video.split, "size": video.size, "fps": video.fps}
            | {"hasHeldOut": video.split == "test" or bool(stretches(db, video, "test"))}
            for video in list_videos(db)
        ]
    model, training = studio.assistant, studio.training
    return {
        "project": studio.store.folder.name,
        "classes": [{"name": name, "colour": f"#{bytes(class_colour(n)).hex()}"} for n, name in enumerate(names)],
        "videos": videos,
        "news": f"{_RUN}-{model.news}",
        "model": {"enabled": model.enabled, "refits": model.refits, "step": model.step, "problem": model.problem},
        "training": {"step": training.step, "problem": training.problem},
    }


@router.post("/classes")
def add_classes(studio: Studio, names: Annotated[list[Name], Body(embed=True)]) -> None:
    with studio.store.writing() as db:
        merge_classes(db, names)
    studio.assistant.learn()


@router.post("/classes/rename")
def rename(studio: Studio, old: Annotated[str, Body()], new: Annotated[Name, Body()]) -> None:
    Classes(studio.store).rename(old, new)


@router.get("/overview")
def get_overview(studio: Studio) -> Overview:
    studio.assistant.wake()
    return overview(studio.library, studio.assistant.predictions())


@router.post("/hold-out")
def hold_out(studio: Studio, operations: Annotated[list[str], Body(embed=True)]) -> None:
    move_operations(studio.store, operations, "test")
    studio.assistant.learn()


@router.post("/training/start")
def start_training(studio: Studio) -> None:
    studio.training.start()


@router.post("/training/stop")
def stop_training(studio: Studio) -> None:
    studio.training.stop()
