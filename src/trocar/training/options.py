"""What a user may choose about training. Whatever is left out follows from the labels."""

from dataclasses import dataclass, replace
from typing import Self, get_args

from trocar.core.choices import DEFAULT_POOL, CoOccurrence, Preset, Recipe
from trocar.core.errors import ProjectError

_LIMITS = {"seed": (0, 2**32 - 1), "size": (64, 4096), "steps": (2, 10**7), "pool": (0, 10**7), "epochs": (1, 10**4)}
_CHOICES = {"recipe": Recipe, "preset": Preset, "co_occurrence": CoOccurrence}
_FASTER_RCNN = ("faster-rcnn", "faster-rcnn-pseudo", "faster-rcnn-mil")
_REFINING = ("faster-rcnn-mil", "teacher-mil")
_TEACHER_OF: dict[Recipe, Recipe] = {
    "faster-rcnn-pseudo": "faster-rcnn",
    "faster-rcnn-mil": "faster-rcnn",
    "teacher-pseudo": "teacher-boxes",
    "teacher-mil": "teacher-boxes",
}
_ONLY_FOR = {
    "steps": tuple(recipe for recipe in get_args(Recipe) if recipe != "yolov8n"),
    "epochs": ("yolov8n", *_REFINING),
    "preset": (*_FASTER_RCNN, "teacher-mil"),
    "co_occurrence": _REFINING,
    "weights": ("yolov8n",),
    "bare": ("yolov8n", *_FASTER_RCNN),
}


@dataclass(frozen=True)
class TrainOptions:
    recipe: Recipe = "default"
    seed: int = 0
    size: int | None = None
    """The long side of the input, in pixels."""
    steps: int | None = None
    """Of the model that is saved. The teacher behind a student takes at most half as many."""
    pool: int = DEFAULT_POOL
    """The most unboxed frames to learn from."""
    epochs: int | None = None
    """Of YOLO, or of the refiner."""
    preset: Preset | None = None
    """By default `paper` on a CUDA GPU, and `cpu` without one."""
    co_occurrence: CoOccurrence | None = None
    """By default `sigmoid`."""
    weights: str | None = None
    """The name or file of other Ultralytics weights to start from."""
    bare: bool = False
    """Start from random weights."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *get_args(choices)):
                raise ProjectError(
                    f"There is no {_option(name)} called {value}. Choose from {', '.join(get_args(choices))}."
                )
        for name, (low, high) in _LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ProjectError(f"--{name} must be from {low} to {high:,}, not {value}.")
        for name, recipes in _ONLY_FOR.items():
            if getattr(self, name) and self.recipe not in recipes:
                raise ProjectError(
                    f"--{_option(name)} does not apply to the recipe {self.recipe}. It is for {', '.join(recipes)}."
                )

    @property
    def reads_tags(self) -> bool:
        return self.recipe in ("default", "teacher", *_REFINING)

    @property
    def labels_the_pool(self) -> bool:
        return self.recipe == "default" or self.recipe in _TEACHER_OF

    @property
    def has_presets(self) -> bool:
        return self.recipe in _ONLY_FOR["preset"]

    @property
    def first_stage(self) -> Self:
        """The settings that stop after the first of the second paper's five stages. Other recipes are their own."""
        if (teacher := _TEACHER_OF.get(self.recipe)) is None:
            return self
        preset = self.preset if teacher == "faster-rcnn" else None
        return replace(self, recipe=teacher, epochs=None, co_occurrence=None, preset=preset)


def _option(name: str) -> str:
    return name.replace("_", "-")
