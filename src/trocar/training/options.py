"""What a user may choose about training. The command line, the API and studies all take their options from here."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, NamedTuple, Self, get_args

from trocar.core.choices import DEFAULT_POOL, AnyPath, CoOccurrence, Preset, Recipe
from trocar.core.errors import ProjectError


class RecipeTraits(NamedTuple):
    options: tuple[str, ...]
    """Those that it takes, besides the ones that every recipe does."""
    reads_tags: bool = False
    pseudo_labels: bool = False
    first_stage: Recipe | None = None
    """The recipe that trains its teacher, whose checkpoints it can share."""
    places_keypoints: bool = False


_STUDENT = RecipeTraits(("steps", "backbone", "from_"), reads_tags=True, pseudo_labels=True, places_keypoints=True)
_FASTER_RCNN, _REFINER = ("steps", "preset", "bare"), ("epochs", "co_occurrence")
RECIPES: dict[Recipe, RecipeTraits] = {
    "default": _STUDENT,
    "accurate": _STUDENT,
    "teacher": RecipeTraits(("steps", "backbone"), reads_tags=True, places_keypoints=True),
    "yolov8n": RecipeTraits(("epochs", "weights", "bare")),
    "faster-rcnn": RecipeTraits(_FASTER_RCNN),
    "faster-rcnn-pseudo": RecipeTraits(_FASTER_RCNN, pseudo_labels=True, first_stage="faster-rcnn"),
    "faster-rcnn-mil": RecipeTraits((*_FASTER_RCNN, *_REFINER), True, True, "faster-rcnn"),
    "teacher-boxes": RecipeTraits(("steps",)),
    "teacher-pseudo": RecipeTraits(("steps",), pseudo_labels=True, first_stage="teacher-boxes"),
    "teacher-mil": RecipeTraits(("steps", "preset", *_REFINER), True, True, "teacher-boxes"),
}
_LIMITS = {"seed": (0, 2**32 - 1), "size": (64, 4096), "steps": (2, 10**7), "pool": (0, 10**7), "epochs": (1, 10**4)}
_CHOICES = {"recipe": Recipe, "preset": Preset, "co_occurrence": CoOccurrence}


@dataclass(frozen=True)
class TrainOptions:
    """Whatever is left out follows from the labels. Each annotation is the option's help."""

    recipe: Annotated[Recipe, f"`default` for real time, or {', '.join(get_args(Recipe)[1:])}."] = "default"
    seed: Annotated[int, "The same seed gives the same result."] = 0
    size: Annotated[int | None, "The input's long side. By default it follows the boxes."] = None
    steps: Annotated[int | None, "Training steps. By default they follow the frames."] = None
    pool: Annotated[int, "The most unboxed frames to learn from."] = DEFAULT_POOL
    epochs: Annotated[int | None, "Of YOLO, or of the refiner."] = None
    preset: Annotated[Preset | None, "Of Faster R-CNN and the refiner. By default `paper` on CUDA, else `cpu`."] = None
    co_occurrence: Annotated[CoOccurrence | None, "The refiner's prior. By default, `sigmoid`."] = None
    weights: Annotated[str | None, "Other Ultralytics weights, by name or as a file."] = None
    bare: Annotated[bool, "Start YOLO or Faster R-CNN from random weights."] = False
    backbone: Annotated[str | None, "Another of timm's pretrained models, such as resnet50.a1_in1k."] = None
    from_: Annotated[int | AnyPath | None, "A model to carry on from, by its number or folder."] = None

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if getattr(self, field.name) is not None):
            value, option, choices = getattr(self, name), option_name(name), get_args(_CHOICES.get(name))
            if choices and value not in choices:
                raise ProjectError(f"There is no {option} called {value}. Choose from {', '.join(choices)}.")
            if (limits := _LIMITS.get(name)) and not limits[0] <= value <= limits[1]:
                raise ProjectError(f"--{option} must be from {limits[0]} to {limits[1]:,}, not {value}.")
            if value and (takers := recipes_taking(name)) and self.recipe not in takers:
                raise ProjectError(
                    f"--{option} does not apply to the recipe {self.recipe}. It is for {', '.join(takers)}."
                )

    @property
    def traits(self) -> RecipeTraits:
        return RECIPES[self.recipe]

    @property
    def first_stage(self) -> Self:
        """The options that stop after the first of the second paper's five stages. Other recipes are their own."""
        if (teacher := self.traits.first_stage) is None:
            return self
        preset = self.preset if teacher == "faster-rcnn" else None
        return replace(self, recipe=teacher, epochs=None, co_occurrence=None, preset=preset)


def option_name(field: str) -> str:
    return field.rstrip("_").replace("_", "-")


def recipes_taking(option: str) -> list[Recipe]:
    """Empty for an option that every recipe takes."""
    return [recipe for recipe, traits in RECIPES.items() if option in traits.options]
