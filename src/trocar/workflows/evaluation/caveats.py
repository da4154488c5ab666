"""What weakens a score, in the words that go with it wherever it is shown."""

from collections.abc import Sequence
from pathlib import Path

from trocar.core.boxes import Boxes
from trocar.core.detector import SCORING_FLOOR
from trocar.core.words import counted
from trocar.metrics.presence import Presence
from trocar.metrics.scores import Scores
from trocar.project.videos import Video
from trocar.workflows.videos.grouping import likely_operations

_CUT_OFF_SCORE = 0.2


def optimism(videos: Sequence[Video], train: Sequence[Video], test: Sequence[Video]) -> list[str]:
    """Why a split of a project's `videos` may flatter a model. It reads no pictures."""
    trained, tested, caveats = {video.operation for video in train}, {video.operation for video in test}, []
    if blocks := ", ".join(sorted(trained & tested)):
        caveats.append(
            f"This score is optimistic: its frames from {blocks} are a block of time in an operation that training "
            "also drew on. Expect less on a new patient."
        )
    for parts in likely_operations(videos):
        operations = {video.operation for video in parts}
        if (here := operations & (tested - trained)) and (there := operations & trained):
            caveats.append(
                f"This score is probably optimistic: {min(here)} is scored and training drew on {min(there)}, but they "
                "look like parts of one operation. If they are, hold out both or neither, and see `trocar group`."
            )
    return caveats


def of_a_file(file: Path, found: Sequence[Boxes], left_out: int) -> list[str]:
    """For detections that were made elsewhere. `left_out` is how many tagged frames the file does not cover."""
    caveats = [f"Trocar cannot check that the detector behind {file.name} never trained on these operations."]
    if left_out:
        caveats.append(f"Presence is scored without {counted(left_out, 'tagged frame')} that {file.name} lacks.")
    if len(scores := Boxes.join(found).scores) and _CUT_OFF_SCORE <= scores.min() < scores.max():
        caveats.append(
            f"{file.name} has no score below {scores.min():.2f}. A cut-off lowers AP, so detect down to "
            f"{SCORING_FLOOR:g} for a figure that can be compared."
        )
    return caveats


def limits(scores: Scores, presence: Presence) -> list[str]:
    """What the held-out frames are too few to tell."""
    caveats, resampling = [], scores.resampling if scores.frames else presence.resampling
    operations = counted(len(scores.per_operation or presence.per_operation), "operation")
    if not resampling:
        caveats.append(f"These frames of {operations} are too few for an interval, so the score may be far off.")
    elif resampling.unit == "time block":
        caveats.append(
            f"The intervals are over {resampling} in {operations}, so they say nothing of how patients differ."
        )
    ap = {name: each.ap50 if scores.frames else presence.per_class[name].ap for name, each in scores.per_class.items()}
    if unmeasured := ", ".join(name for name in ap if ap[name] is None):
        caveats.append(
            f"No scored frame has a {'box' if scores.frames else 'tag'} of {unmeasured}, which the means leave out."
        )
    return caveats
