"""A label that is probably wrong, and the saved list of them that the studio works through."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from trocar.core.choices import Split
from trocar.core.errors import LabelError

Kind = Literal["missing box", "wrong class", "loose box", "duplicate", "speck", "class name", "wrong tag"]


@dataclass(frozen=True)
class Suspect:
    video: str
    frame: int
    kind: Kind
    class_name: str
    """As labelled or, for a missing box, as found."""
    score: float
    """From 0 to 1. It orders the list, and is no probability."""
    reason: str
    box: list[float] | None = None
    """The label's corners, if it is a box."""
    suggested_class: str | None = None
    suggested_box: list[float] | None = None
    frames: list[int] | None = None
    """The first and last frame of a wrong tag."""
    present: bool | None = None
    """What a wrong tag says."""

    def to_json(self) -> dict[str, Any]:
        return {"class" if key == "class_name" else key: value for key, value in asdict(self).items()}


def list_file(project: Path, split: Split) -> Path:
    return project / "reports" / ("audit.json" if split == "train" else "audit-held-out.json")


def last_audit(project: Path, split: Split) -> list[Suspect] | None:
    """The list as it was when `audit` last ran, if it has."""
    if not (file := list_file(project, split)).is_file():
        return None
    try:
        return [Suspect(class_name=each.pop("class"), **each) for each in json.loads(file.read_bytes())]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise LabelError(f"{file} has been changed. Move it away, and run `trocar audit` again.") from error
