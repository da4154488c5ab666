"""The commands that score a model and describe the labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from trocar.cli.app import Json, ModelOption, app, model_choice, open_project
from trocar.cli.terminal import print_json, print_table
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.words import counted, percent

if TYPE_CHECKING:
    from trocar.workflows.evaluate import Evaluation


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
        print_evaluation(result)


def print_evaluation(result: "Evaluation") -> None:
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
