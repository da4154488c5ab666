"""The program that the commands hang on, and the options that they share."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trocar.cli.terminal import complain, progress
from trocar.core.devices import DeviceName, device

if TYPE_CHECKING:
    from trocar.api import Project

app = typer.Typer(
    help="From surgical video to a real-time instrument detector. `trocar status` always names the next step.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON value.")]
Fps = Annotated[float, typer.Option(help="Frames a second that the numbers of an image sequence count.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
ModelOption = Annotated[str | None, typer.Option(help="A model's number or folder. By default, the project's latest.")]


def _join_cluster(context: typer.Context, address: str | None) -> None:
    if address is not None:
        from trocar.runtime.cluster import cluster

        context.with_resource(cluster(address))


Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", callback=_join_cluster, help="Spread the work over a Ray cluster."),
]


def _use_device(context: typer.Context, name: DeviceName | None) -> None:
    if name is not None:
        context.with_resource(device(name))


Device = Annotated[
    DeviceName | None,
    typer.Option("--device", callback=_use_device, help="Where models run. By default, on a GPU if there is one."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"trocar {version('trocar')}")
        raise typer.Exit


@app.callback()
def _choose_project(
    context: typer.Context,
    project: Annotated[Path, typer.Option("--project", "-p", help="The project's folder.")] = Path(),
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    context.obj = project


def open_project(context: typer.Context) -> Project:
    from trocar.api import Project

    return Project(context.obj, progress)


def model_choice(typed: str | None) -> int | str | None:
    return int(typed) if typed and typed.isdecimal() else typed


@contextmanager
def on_signal(number: int, handler: Callable[[int, object], None]) -> Iterator[None]:
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def exit_on(failures: Sequence[Exception]) -> None:
    """A batch goes on past a bad file, but its exit status must not look like success."""
    for failure in failures:
        complain(failure)
    if failures:
        raise typer.Exit(2)
