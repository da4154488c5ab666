"""What a user may choose about training. Whatever is left out follows from the labels."""

from dataclasses import dataclass
from typing import get_args

from trocar.core.choices import DEFAULT_POOL, Recipe
from trocar.core.errors import ProjectError

_LIMITS = {"seed": (0, 2**32 - 1), "size": (64, 4096), "steps": (2, 10**7), "pool": (0, 10**7)}


@dataclass(frozen=True)
class Settings:
    recipe: Recipe = "default"
    seed: int = 0
    size: int | None = None
    """The long side of the input, in pixels."""
    steps: int | None = None
    """Of the model that is saved. The teacher behind a student takes at most as many."""
    pool: int = DEFAULT_POOL
    """The most unboxed frames to learn from."""

    def __post_init__(self) -> None:
        if self.recipe not in get_args(Recipe):
            raise ProjectError(f"There is no recipe called {self.recipe}. Choose from {', '.join(get_args(Recipe))}.")
        for name, (low, high) in _LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ProjectError(f"--{name} must be from {low} to {high:,}, not {value}.")
