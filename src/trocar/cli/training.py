"""The commands that train."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from trocar.cli.app import Ray, Seed, app, open_project
from trocar.cli.scoring import print_evaluation
from trocar.cli.terminal import progress
from trocar.core.choices import DEFAULT_POOL, CoOccurrence, Preset, Recipe
from trocar.core.words import counted

logger = logging.getLogger(__name__)


@app.command()
def train(
    context: Context,
    recipe: Annotated[Recipe, Option(help="Ours, its quick teacher alone, or one of the papers'.")] = "default",
    seed: Seed = 0,
    size: Annotated[int | None, Option(help="The input's long side. By default it follows the boxes.")] = None,
    steps: Annotated[int | None, Option(help="Training steps. By default they follow the frames.")] = None,
    pool: Annotated[int, Option(help="The most unboxed frames to learn from.")] = DEFAULT_POOL,
    epochs: Annotated[int | None, Option(help="Of YOLO, or of the refiner.")] = None,
    preset: Annotated[Preset | None, Option(help="Of Faster R-CNN and the refiner. `paper` on CUDA.")] = None,
    co_occurrence: Annotated[CoOccurrence | None, Option(help="The refiner's prior. By default, `sigmoid`.")] = None,
    weights: Annotated[str | None, Option(help="Other Ultralytics weights, by name or as a file.")] = None,
    bare: Annotated[bool, Option("--bare", help="Start YOLO or Faster R-CNN from random weights.")] = False,
    _: Ray = None,
) -> None:
    """Learn a detector from boxes, tags and unlabelled frames."""
    with _resumable():
        model = open_project(context).train(
            recipe,
            seed=seed,
            size=size,
            steps=steps,
            pool=pool,
            epochs=epochs,
            preset=preset,
            co_occurrence=co_occurrence,
            weights=weights,
            bare=bare,
        )
    print(f"Model {model.number} is in {model.folder}")


@app.command()
def study(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE.toml", help="What to compare.")],
    data: Annotated[Path | None, Argument(help="A fully labelled data set. By default, the project.")] = None,
    out: Annotated[Path | None, Option(help="The folder for results. By default, in the project's reports/.")] = None,
    pictures: Annotated[bool, Option("--pictures", help="Show the recipes' detections, patient and all.")] = False,
    _: Ray = None,
) -> None:
    """Compare strategies, budgets and recipes by simulated annotation."""
    with _resumable():
        result = open_project(context).study(file, data, out=out, pictures=pictures)
    print(f"{counted(len(result.trials), 'trial')}. Report: {result.report}")


@app.command()
def weights(folder: Annotated[Path, Argument(metavar="DIR", help="The folder to fill.")]) -> None:
    """Fetch pretrained weights for a machine with no network."""
    from trocar.api import download_weights

    print(*download_weights(folder), sep="\n")
    logger.info("Copy the folder to the other machine, and set TROCAR_WEIGHTS to its path there.")


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it.")] = Path("trocar-demo")) -> None:
    """Run the whole loop on a generated scene."""
    from trocar.demo.run import run_demo

    evaluation, overlay = run_demo(folder, progress)
    print_evaluation(evaluation)
    print(f"Overlay: {overlay}")


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        logger.info("\nStopped. The same command carries on from here.")
        raise
