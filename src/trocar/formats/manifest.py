"""What no label format can hold of an export's videos: their operations, their side of the split and their clock."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from trocar.core.choices import Split
from trocar.formats.files import first_file, write_text
from trocar.formats.json_files import Count, Name, Record, check, load

FILE_NAME = "trocar-export.json"
_DEEPEST = 4  # folders from an export's root to its label files, as in MOT's test/NAME/gt/gt.txt


class ManifestVideo(Record):
    operation: Name
    split: Split
    fps: Annotated[float, Field(gt=0, allow_inf_nan=False)]
    blocks: list[tuple[Literal["test", "margin"], Count, Count]] = Field(default_factory=list)
    """A training video's held-out blocks and their margins, from a first frame to one past the last."""


class Manifest(Record):
    version: Literal[1] = 1
    videos: dict[str, ManifestVideo]
    """By the name that the export's files give each."""


def write_manifest(folder: Path, videos: Mapping[str, ManifestVideo]) -> None:
    write_text(folder / FILE_NAME, Manifest(videos=dict(videos)).model_dump_json(indent=2) + "\n")


def find_manifest(labels: Path) -> Path | None:
    """That of the export which a label file or folder is part of."""
    return first_file(folder / FILE_NAME for folder in (labels, *labels.absolute().parents[:_DEEPEST]))


def read_manifest(file: Path) -> Manifest:
    return check(load(file), Manifest, file)
