"""The commands that score a model and describe the labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from trocar.cli.app import Device, Json, ModelOption, Ray, Seed, app, model_choice, open_project
from trocar.cli.terminal import print_json, print_table
from trocar.core.choices import DEFAULT_THRESHOLD, Recipe
from trocar.core.errors import TrocarError
from trocar.core.words import counted, percent

if TYPE_CHECKING:
    from trocar.reports.tables import Section, Table
    from trocar.workflows.evaluation.evaluate import Evaluation

Report = Annotated[Path | None, Option(help="The HTML file. By default, in the project's reports/.")]
Steps = Annotated[int | None, Option(help="Training steps of each fit.")]
Size = Annotated[int | None, Option(help="The input's long side in each fit, as for `train`.")]

_SHOWN_SUSPECTS = 20


@app.command()
def evaluate(
    context: Context,
    model: ModelOption = None,
    predictions: Annotated[Path | None, Option(help="Score a file of detections instead.")] = None,
    threshold: Annotated[float, Option(help="The score for precision and recall.")] = DEFAULT_THRESHOLD,
    report: Report = None,
    pictures: Annotated[bool, Option("--pictures", help="Show the worst frames, patient and all.")] = False,
    json: Json = False,
    folds: Annotated[int | None, Option(help="Cross-validate on the training operations instead.")] = None,
    recipe: Annotated[Recipe | None, Option(help="What each fold trains. By default, the quick teacher.")] = None,
    seed: Seed = 0,
    size: Size = None,
    steps: Steps = None,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Score on held-out operations, say why the model fails, and write a report."""
    project = open_project(context)
    if folds is None:
        if recipe or seed or size is not None or steps is not None:
            raise TrocarError("--recipe, --seed, --size and --steps are for cross-validation. Add --folds.")
        result = project.evaluate(
            model_choice(model), predictions=predictions, threshold=threshold, report=report, pictures=pictures
        )
        return print_json(result.to_json()) if json else print_evaluation(result)
    if model or predictions:
        raise TrocarError("Cross-validation trains its own models. Leave --model and --predictions out.")
    folded = project.cross_validate(
        folds, recipe=recipe, seed=seed, size=size, steps=steps, threshold=threshold, report=report, pictures=pictures
    )
    if json:
        return print_json(folded.to_json())
    _print_sections(folded.sections)
    print_evaluation(folded.evaluation, frame="out-of-fold frame")
    return print(f"Detections: {folded.detections}")


@app.command()
def audit(
    context: Context,
    test: Annotated[bool, Option("--test", help="Audit the held-out labels instead.")] = False,
    seed: Seed = 0,
    size: Size = None,
    steps: Steps = None,
    report: Report = None,
    json: Json = False,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Rank the labels that are probably wrong."""
    from trocar.workflows.audit.audit import suspect_table

    result = open_project(context).audit(test=test, seed=seed, size=size, steps=steps, report=report)
    if json:
        return print_json([each.to_json() for each in result.suspects])
    if result.suspects:
        _print(suspect_table(result.suspects[:_SHOWN_SUSPECTS]))
    return print(f"{counted(len(result.suspects), 'label')} to look at.\nReport: {result.report}")


@app.command()
def learning_curve(
    context: Context,
    seed: Seed = 0,
    size: Size = None,
    steps: Steps = None,
    report: Report = None,
    json: Json = False,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Say whether more labelling is worth it, and of which kind."""
    result = open_project(context).learning_curve(seed=seed, size=size, steps=steps, report=report)
    if json:
        return print_json(result.to_json())
    _print_sections(result.sections())
    return print(result.advice, *result.caveats, f"Report: {result.report}", sep="\n")


@app.command()
def compare(
    context: Context,
    a: Annotated[str, Argument(help="A model's number or folder, or a file of detections.")],
    b: Annotated[str, Argument(help="Another.")],
    report: Report = None,
    json: Json = False,
    _: Device = None,
) -> None:
    """Say which of two detectors is better on the held-out frames, if that can be told."""
    first, second = (int(each) if each.isdecimal() else each for each in (a, b))
    result = open_project(context).compare(first, second, report=report)
    if json:
        print_json(result.to_json())
    else:
        _print_sections(result.sections()[:1])
        print(result.conclusion, *result.caveats, f"Report: {result.report}", sep="\n")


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


def print_evaluation(result: Evaluation, frame: str = "held-out frame") -> None:
    from trocar.reports.scores import error_tables, keypoint_section, presence_section, tracking_section
    from trocar.reports.stability import video_tables

    scores, presence = result.scores, result.presence
    rows = [(name, s.counts, s.ap50, s.ap, presence.per_class[name].ap) for name, s in scores.per_class.items()]
    rows.append(("All", scores.counts, scores.map50, scores.map, presence.map))
    if scores.frames:
        print_table(
            ("Class", "Objects", "AP50", "AP50:95", "Precision", "Recall", "Presence AP"),
            [
                (name, f"{counts.objects:,}", *map(percent, (ap50, ap, counts.precision, counts.recall, in_view)))
                for name, counts, ap50, ap, in_view in rows
            ],
        )
    else:
        _print(presence_section(presence).tables[0])
    further = (keypoint_section(result.keypoints), tracking_section(result.tracking))
    for table in (*error_tables(result.errors), *(table for section in further for table in section.tables)):
        print()
        _print(table)
    for table in video_tables(result.stability)[:1]:
        print(f"\nStability. {table.title}:")
        _print(table)

    print()
    for name, figure, interval, resampling, frames in (
        ("mAP50", scores.map50, scores.intervals.get("map50"), scores.resampling, scores.frames),
        ("Presence mAP", presence.map, presence.interval, presence.resampling, presence.frames),
    ):
        span = f" (95% interval over {resampling}: {' to '.join(map(percent, interval))})" if interval else ""
        basis = ", ".join([counted(frames, frame), *result.qualifiers])
        if frames:
            print(f"{name} {percent(figure)}{span} on {basis}.")
    if scores.frames:
        print(f"Precision, recall and counts are at score {scores.threshold:g} and IoU 0.5.")
    print(*result.caveats, "", *(f"{text}\n  {command}" for text, command in result.advice), sep="\n")
    print(f"Report: {result.report}")


def _print_sections(sections: Sequence[Section]) -> None:
    for table in (table for section in sections for table in section.tables):
        _print(table)
        print()


def _print(table: Table) -> None:
    header, *rows = table.lines()
    print_table(header, rows, text_columns=len(table.names))
