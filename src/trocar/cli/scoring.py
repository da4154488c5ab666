"""The commands that score a model and describe the labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from trocar.cli.app import Json, ModelOption, app, model_choice, open_project
from trocar.cli.terminal import print_json, print_table
from trocar.core.choices import DEFAULT_THRESHOLD
from trocar.core.words import counted, percent

if TYPE_CHECKING:
    from trocar.reports.tables import Table
    from trocar.workflows.evaluation.evaluate import Evaluation

Report = Annotated[Path | None, Option(help="The HTML file. By default, in the project's reports/.")]


@app.command()
def evaluate(
    context: Context,
    model: ModelOption = None,
    predictions: Annotated[Path | None, Option(help="Score another tool's COCO results instead.")] = None,
    threshold: Annotated[float, Option(help="The score for precision and recall.")] = DEFAULT_THRESHOLD,
    report: Report = None,
    pictures: Annotated[bool, Option("--pictures", help="Show the worst frames, patient and all.")] = False,
    json: Json = False,
) -> None:
    """Score on held-out operations and write a report."""
    result = open_project(context).evaluate(
        model_choice(model), predictions=predictions, threshold=threshold, report=report, pictures=pictures
    )
    if json:
        print_json(result.to_json())
    else:
        print_evaluation(result)


@app.command()
def describe(
    context: Context,
    report: Report = None,
    json: Json = False,
) -> None:
    """Count the labels by class, and write a report with heat maps."""
    result = open_project(context).describe(report)
    if json:
        print_json(result.counts.to_json() | {"report": str(result.report)})
    else:
        _print(result.counts.by_class())
        print("", *result.counts.gaps(), f"Report: {result.report}", sep="\n")


def print_evaluation(result: "Evaluation") -> None:
    from trocar.reports.stability import video_tables

    scores = result.scores
    rows = [(name, each.counts, each.ap50, each.ap) for name, each in scores.per_class.items()]
    print_table(
        ("Class", "Objects", "AP50", "AP50:95", "Precision", "Recall"),
        [
            (name, f"{counts.objects:,}", *map(percent, (ap50, ap, counts.precision, counts.recall)))
            for name, counts, ap50, ap in [*rows, ("All", scores.counts, scores.map50, scores.map)]
        ],
    )
    for table in video_tables(result.stability)[:1]:
        print(f"\nStability. {table.title}:")
        _print(table)
    interval = scores.intervals.get("map50")
    span = f" (95% interval over {scores.resampling}: {' to '.join(map(percent, interval))})" if interval else ""
    frames = ", ".join([counted(scores.frames, "held-out frame"), *result.qualifiers])
    print(f"\nmAP50 {percent(scores.map50)}{span} on {frames}.")
    print(f"Precision and recall are at score {scores.threshold:g} and IoU 0.5.", *result.caveats, sep="\n")
    print(f"Report: {result.report}")


def _print(table: "Table") -> None:
    header, *rows = table.lines()
    print_table(header, rows, text_columns=len(table.names))
