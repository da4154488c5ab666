"""A study's file: what to compare, on which data."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
    with_config,
)

from trocar.core.choices import DEFAULT_FPS, Strategy
from trocar.core.errors import ProjectError
from trocar.core.words import counted
from trocar.formats.files import read_bytes
from trocar.training.options import TrainOptions

_CAUSES = dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "a study has no such key")
_CAUSES |= dict.fromkeys(("model_type", "dataclass_type"), "this should be a table of keys and values")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class FrameRange(_Table):
    start: NonNegativeInt = 0
    stop: PositiveInt = 2**62
    step: PositiveInt = 1


class Data(_Table):
    """Paths are patterns within the data folder."""

    videos: list[str] = []
    fps: PositiveFloat = DEFAULT_FPS
    labels: list[str] = ["."]
    format: str | None = None
    classes: list[str] | None = None


class Fold(_Table):
    """Patterns of operations' names. Training takes those that match and are not tested on."""

    test: list[str] = Field(min_length=1)
    train: list[str] = ["*"]


class Sampler(_Table):
    strategy: Strategy
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None
    """In place of the study's."""
    rounds: PositiveInt = 1
    """Of selecting and boxing, among which a budget is shared."""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Arm(TrainOptions):
    """A recipe with the options of `train`. Its seeds are the study's."""

    name: str | None = None
    tags: bool = True
    """Whether the recipe is given tags. Only one that reads them pays for them."""

    @property
    def title(self) -> str:
        return self.name or self.recipe

    @property
    def options(self) -> str:
        """In words, all that its title does not say."""
        given = {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}
        return ", ".join(f"{key} = {value}" for key, value in given.items() if key != "name" and value != self.title)


class Allowance(_Table):
    """One budget."""

    unit: Literal["frames", "fraction", "minutes", "sequences"]
    amount: float

    def __str__(self) -> str:
        if self.unit == "fraction":
            return f"{100 * self.amount:.3g}%"
        return f"{self.amount:g} min" if self.unit == "minutes" else counted(int(self.amount), self.unit[:-1])


class Budgets(_Table):
    frames: list[PositiveInt] = []
    fraction: list[Annotated[float, Field(gt=0, le=1)]] = []
    minutes: list[PositiveFloat] = []
    sequences: list[PositiveInt] = []

    def each(self) -> Iterator[Allowance]:
        return (Allowance.model_validate({"unit": unit, "amount": each}) for unit, given in self for each in given)


def _or_just(key: str) -> BeforeValidator:
    """Let a bare name stand for a table with nothing else in it."""

    def as_table(value: Any) -> Any:  # noqa: ANN401
        return {key: value} if isinstance(value, str) else value

    return BeforeValidator(as_table)


class Design(_Table):
    title: str
    notes: list[str] = []
    strategies: list[Annotated[Sampler, _or_just("strategy")]] = Field([Sampler(strategy="auto")], min_length=1)
    budgets: Budgets
    recipes: list[Annotated[Arm, _or_just("recipe")]] = Field([Arm(recipe="default")], min_length=1)
    seeds: list[NonNegativeInt] = Field([0], min_length=1)
    folds: list[Fold] = []
    """Without any, the project's own split is the one fold."""
    stability: bool = False
    data: Data = Data()
    frames: dict[str, FrameRange] = {}
    """By a pattern of videos' names, the only frames of theirs to use."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        budgets = [str(each) for each in self.budgets.each()]
        if not budgets:
            raise ValueError("give at least one budget, such as `budgets.frames = [100]`")
        if self.budgets.sequences and any(each.strategy != "random" for each in self.strategies):
            raise ValueError('whole sequences are drawn at random, so give `strategies = ["random"]`')
        if any(each.strategy == "uncertainty" and each.rounds == 1 for each in self.strategies):
            raise ValueError('uncertainty learns from earlier rounds, so give `{strategy = "uncertainty", rounds = 4}`')
        lists: dict[str, Sequence[object]] = {
            "strategies": [each.strategy for each in self.strategies],
            "recipes": [each.title for each in self.recipes],
            "budgets": budgets,
            "folds": self.folds,
            **{f"seeds of {each.strategy}": each.seeds or self.seeds for each in self.strategies},
        }
        for kind, names in lists.items():
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"the {kind} have {twice[0]} twice" + "; give one a `name`" * (kind == "recipes"))
        if any(arm.from_ for arm in self.recipes):
            raise ValueError("a study trains from the start, since an earlier model may have seen what it is scored on")
        if any(arm.seed for arm in self.recipes):
            raise ValueError("a recipe has no seed of its own, so give `seeds = [...]`")
        return self

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate({"title": file.stem} | tomllib.loads(read_bytes(file).decode("utf-8-sig")))
        except UnicodeDecodeError as error:
            raise ProjectError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise ProjectError(f"{file} is not valid TOML: {error}.") from error
        except ProjectError as error:
            raise ProjectError(f"{file}: {error}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
            cause = _CAUSES.get(first["type"], first["msg"])
            raise ProjectError(
                ": ".join(filter(None, [str(file), place, cause.removeprefix("Value error, ")])) + "."
            ) from error
