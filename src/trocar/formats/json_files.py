"""JSON files, checked against the shape that a format expects. Keys that Trocar has no use for are let through."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from trocar.core.errors import LabelError
from trocar.formats.files import read_bytes
from trocar.formats.values import LARGEST

Number = Annotated[float, Field(allow_inf_nan=False, gt=-LARGEST, lt=LARGEST)]
Side = Annotated[Number, Field(ge=0)]
Count = Annotated[int, Field(ge=0, lt=LARGEST)]
Name = Annotated[str, Field(min_length=1)]


class Record(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


def load(path: Path) -> object:
    try:
        return json.loads(read_bytes(path))
    except RecursionError as error:
        raise LabelError(f"{path} is not readable JSON (it is nested too deeply). Export it again.") from error
    except ValueError as error:
        raise LabelError(f"{path} is not readable JSON ({error}). Export it again, or remove it.") from error


def peek(path: Path) -> object:
    """The content of a `.json` file, to tell its format. One that does not parse may have held labels: that raises."""
    return load(path) if path.suffix.lower() == ".json" else None


def check[T](data: object, shape: type[T], path: Path | str) -> T:
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in first["loc"]).lstrip(".")
        raise LabelError(f"{path}, {place or 'top level'}: {first['msg']}. Correct it, or export again.") from error
