"""Pages of the frames that have been worked on."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from trocar.project.browsing import FrameFilter, find_frames
from trocar.studio.state import Studio
from trocar.studio.wire import annotations_json
from trocar.workflows.annotation.boxing import read_annotations

router = APIRouter()

PAGE = 30


@router.get("/browse")
def browse(
    studio: Studio,
    wanted: Annotated[FrameFilter, Depends()],
    after: Annotated[str, Query(pattern=r"^\d{1,15}:\d{1,16}$")] = "0:0",
) -> dict[str, object]:
    """`after` is where the last page ended: a video's id and a frame."""
    video_id, last = map(int, after.split(":"))
    with studio.store.reading() as db:
        found = list(islice(find_frames(db, wanted, (video_id, last)), PAGE))
        sources = {video: studio.library.source(db, video) for video, _ in found}
        page = [read_annotations(db, video, sources[video], frame) for video, frame in found]
    frames = []
    for (video, frame), annotations in zip(found, page, strict=True):
        judged = {"state": "judged", "annotator": each[-1].annotator} if (each := annotations.verdicts) else {}
        facts = annotations_json(annotations) | (judged if annotations.work.state == "waiting" else {})
        frames.append(facts | {"video": video.name, "frame": frame})
    return {"frames": frames, "after": f"{found[-1][0].id}:{found[-1][1]}" if len(found) == PAGE else None}
