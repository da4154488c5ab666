"""The two sides of a project."""

from typing import Literal, TypeAlias

Split: TypeAlias = Literal["train", "test"]
