"""The command that turns videos into figures about their operations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from trocar.cli.app import Device, Fps, ModelOption, Ray, app, exit_on, model_choice, open_project
from trocar.cli.terminal import print_table
from trocar.core.choices import DEFAULT_FPS, DEFAULT_RATE, DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from trocar.workflows.analysis.analyze import Analysis


@app.command()
def analyze(
    context: Context,
    inputs: Annotated[
        list[str] | None,
        Argument(help="Videos or folders, or the project's videos and operations by name. By default, all of these."),
    ] = None,
    out: Annotated[Path | None, Option(help="A folder. By default, reports/analysis in the project.")] = None,
    model: ModelOption = None,
    min_score: Annotated[float | None, Option(help=f"By default, {DEFAULT_THRESHOLD}.")] = None,
    tracks: Annotated[Path | None, Option(help="The .csv file of `detect --track`, in place of a model.")] = None,
    classes: Annotated[list[str] | None, Option("--class", help="Only this class. Repeat it for more.")] = None,
    operation: Annotated[str | None, Option(help="Join the inputs, in their order, as one operation.")] = None,
    diagonal_mm: Annotated[float | None, Option(help="The picture's diagonal at the tips, for millimetres.")] = None,
    rate: Annotated[float, Option(help="About how many frames a second to look at.")] = DEFAULT_RATE,
    fps: Fps = DEFAULT_FPS,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Tell which instrument was in use when, and how it moved."""
    result = open_project(context).analyze(
        *inputs or (),
        out=out,
        model=model_choice(model),
        min_score=min_score,
        tracks=tracks,
        classes=classes,
        operation=operation,
        diagonal_mm=diagonal_mm,
        rate=rate,
        fps=fps,
    )
    print_analysis(result)
    exit_on(result.failures)


def print_analysis(analysis: Analysis) -> None:
    header, *rows = analysis.summary.lines()
    print_table(header, rows)
    print(f"\nAnalysis: {analysis.report}\nIts tables and figures are beside it.")
