"""The command that runs a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from trocar.cli.app import Fps, ModelOption, app, exit_on, model_choice, open_project
from trocar.core.choices import DEFAULT_FPS, DEFAULT_THRESHOLD
from trocar.core.words import counted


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
