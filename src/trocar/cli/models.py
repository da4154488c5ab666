"""The commands that train, score and run models."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from trocar.cli.app import Fps, Json, ModelOption, Seed, app, exit_on, model_choice, open_project
from trocar.cli.terminal import print_json, print_table, progress
from trocar.core.choices import DEFAULT_FPS, DEFAULT_POOL, DEFAULT_THRESHOLD, Recipe
from trocar.core.words import counted, percent

if TYPE_CHECKING:
    from trocar.workflows.evaluate import Evaluation

logger = logging.getLogger(__name__)


@app.command()
def train(
    context: Context,
    recipe: Annotated[Recipe, Option(help="`teacher` stops at the quick teacher, which is slow to run.")] = "default",
    seed: Seed = 0,
    size: Annotated[int | None, Option(help="The input's long side. By default it follows the boxes.")] = None,
    steps: Annotated[int | None, Option(help="Training steps. By default they follow the frames.")] = None,
    pool: Annotated[int, Option(help="The most unboxed frames to learn from.")] = DEFAULT_POOL,
) -> None:
    """Learn a detector from boxes, tags and unlabelled frames."""
    try:
        model = open_project(context).train(recipe, seed=seed, size=size, steps=steps, pool=pool)
    except KeyboardInterrupt:
        logger.info("\nStopped. The same command carries on from here.")
        raise
    print(f"Model {model.number} is in {model.folder}")


@app.command()
def evaluate(
    context: Context,
    model: ModelOption = None,
    predictions: Annotated[Path | None, Option(help="Score another tool's COCO results instead.")] = None,
    threshold: Annotated[float, Option(help="The score for precision and recall.")] = DEFAULT_THRESHOLD,
    report: Annotated[Path | None, Option(help="The HTML file. By default, in the project's reports/.")] = None,
    pictures: Annotated[bool, Option("--pictures", help="Show the worst frames, patient and all.")] = False,
    json: Json = False,
) -> None:
    """Score on held-out operations and write a report."""
    result = open_project(context).evaluate(
        model_choice(model), predictions=predictions, threshold=threshold, report=report, pictures=pictures
    )
    if json:
        extras = {"optimistic": result.optimistic, "caveats": result.caveats, "report": str(result.report)}
        print_json(result.scores.to_json() | extras)
    else:
        _print_evaluation(result)


@app.command()
def detect(
    context: Context,
    inputs: Annotated[list[Path], Argument(help="Video files, pictures, or folders of either.")],
    out: Annotated[Path, Option(help="A .csv, a COCO .json, or an overlay .mp4.")],
    model: ModelOption = None,
    min_score: Annotated[float | None, Option(help=f"By default, {DEFAULT_THRESHOLD}.")] = None,
    fps: Fps = DEFAULT_FPS,
) -> None:
    """Find instruments in videos or pictures."""
    result = open_project(context).detect(*inputs, out=out, model=model_choice(model), min_score=min_score, fps=fps)
    print(f"Wrote {counted(result.boxes, 'box')} on {counted(result.frames, 'frame')} to {result.out}")
    exit_on(result.failures)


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
    _print_evaluation(evaluation)
    print(f"Overlay: {overlay}")


def _print_evaluation(result: "Evaluation") -> None:
    scores = result.scores
    rows = [(name, each.counts, each.ap50, each.ap) for name, each in scores.per_class.items()]
    print_table(
        ("Class", "Objects", "AP50", "AP50:95", "Precision", "Recall"),
        [
            (name, f"{counts.objects:,}", *map(percent, (ap50, ap, counts.precision, counts.recall)))
            for name, counts, ap50, ap in [*rows, ("All", scores.counts, scores.map50, scores.map)]
        ],
    )
    interval = scores.intervals.get("map50")
    spread = f" (95% interval {percent(interval[0])} to {percent(interval[1])})" if interval else ""
    print(f"\nmAP50 {percent(scores.map50)}{spread} on {counted(scores.frames, 'held-out frame')}.")
    print(f"Precision and recall are at score {scores.threshold:g} and IoU 0.5.", *result.caveats, sep="\n")
    print(f"Report: {result.report}")
