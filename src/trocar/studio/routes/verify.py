"""Pages of the model's crops, and verdicts on them."""

from collections import Counter

from fastapi import APIRouter

from trocar.studio.state import Studio
from trocar.studio.wire import Box, Frame, Index, Signed, Timed
from trocar.workflows.annotation.verifying import Crop, open_crops, save_verdicts

router = APIRouter()

_PAGE = 15


class Take(Signed):
    label: Index


class Verdict(Frame, Box):
    right: bool


class Save(Timed):
    verdicts: list[Verdict]


@router.post("/crops/take")
def take(studio: Studio, wanted: Take) -> dict[str, object]:
    studio.assistant.wake()
    with studio.store.surveying() as db:
        parts = studio.library.footage(db, "train")
    crops = open_crops(parts, studio.assistant.predictions())
    places = dict.fromkeys((crop.frame, crop.label) for crop in crops if crop.label == wanted.label)
    taken = studio.crops.take(wanted.annotator, places, _PAGE)
    page = [crop for crop in crops if (crop.frame, crop.label) in taken][:_PAGE]
    return {
        "crops": [crop._asdict() | crop.frame._asdict() for crop in page],
        "counts": Counter(crop.label for crop in crops),
    }


@router.post("/verdicts")
def save(studio: Studio, body: Save) -> None:
    verdicts = {Crop(each.key, each.label, each.xyxy, each.score): each.right for each in body.verdicts}
    save_verdicts(studio.library, verdicts, body.work)
    studio.assistant.learn(len(verdicts) / 3)
