"""The commands that train."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Context, Option

from trocar.cli.analysis import print_analysis
from trocar.cli.app import Device, Ray, app, model_choice, open_project
from trocar.cli.scoring import print_evaluation
from trocar.cli.terminal import progress
from trocar.core.words import counted
from trocar.training.options import TrainOptions, option_name, recipes_taking

logger = logging.getLogger(__name__)


_METAVARS = {"recipe": "NAME", "backbone": "NAME", "from_": "MODEL"}


def _is_for_papers(option: str) -> bool:
    return bool(recipes := recipes_taking(option)) and "default" not in recipes


def _with_train_options(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the fields of `TrainOptions` in place of the command's `**options`."""
    *own, _ = signature(command).parameters.values()
    for name, field in signature(TrainOptions).parameters.items():
        kind, text = get_args(field.annotation)
        option = Option(_flag(name), help=text, hidden=_is_for_papers(name), metavar=_METAVARS.get(name))
        typed = str | None if name == "from_" else kind
        own.insert(-2, field.replace(annotation=Annotated[typed, option]))
    vars(command)["__signature__"] = Signature(own)
    return command


def _flag(option: str) -> str:
    return f"--{option_name(option)}"


_PAPERS = ", ".join(map(_flag, filter(_is_for_papers, signature(TrainOptions).parameters)))


@app.command(epilog=f"The papers' recipes, and their options ({_PAPERS}), are in docs/papers.md.")
@_with_train_options
def train(context: Context, _: Ray = None, __: Device = None, **options: Any) -> None:  # noqa: ANN401
    """Learn a detector from boxes, tags and unlabelled frames."""
    with _resumable():
        model = open_project(context).train(from_=model_choice(options.pop("from_")), **options)
    print(f"Model {model.number} is in {model.folder}")


@app.command()
def study(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE.toml", help="What to compare.")],
    data: Annotated[Path | None, Argument(help="A fully labelled data set. By default, the project.")] = None,
    out: Annotated[Path | None, Option(help="The folder for results. By default, in the project's reports/.")] = None,
    pictures: Annotated[bool, Option("--pictures", help="Show the recipes' detections, patient and all.")] = False,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Compare strategies, budgets and recipes by simulated annotation."""
    with _resumable():
        result = open_project(context).study(file, data, out=out, pictures=pictures)
    print(f"{counted(len(result.trials), 'trial')}. Report: {result.report}")


@app.command()
def weights(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to fill.")],
    backbones: Annotated[list[str] | None, Argument(help="Further timm models, for `train --backbone`.")] = None,
) -> None:
    """Fetch pretrained weights for a machine with no network."""
    from trocar.api import download_weights

    print(*download_weights(folder, *backbones or ()), sep="\n")
    logger.info("Copy the folder to the other machine, and set TROCAR_WEIGHTS to its path there.")


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it.")] = Path("trocar-demo")) -> None:
    """Run the whole loop on a generated scene."""
    from trocar.demo.run import run_demo

    evaluation, overlay, analysis = run_demo(folder, progress)
    print_evaluation(evaluation)
    print(f"Overlay: {overlay}\n")
    print_analysis(analysis)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        logger.info("\nStopped. The same command carries on from here.")
        raise
