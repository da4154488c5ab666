"""The commands that put a project in order."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from trocar.cli.app import exit_on, open_project
from trocar.cli.terminal import print_table, print_videos
from trocar.core.errors import TrocarError

logger = logging.getLogger(__name__)

commands = typer.Typer()
classes = typer.Typer(help="Rename and merge classes, and name their points.", no_args_is_help=True)
commands.add_typer(classes, name="classes")

_NAMES = "Videos, or whole operations."


@commands.command()
def group(
    context: Context,
    names: Annotated[list[str] | None, Argument(help=_NAMES)] = None,
    operation: Annotated[str | None, Option(help="Make the named videos parts of this operation.")] = None,
    table: Annotated[Path | None, Option(help="A table of path, operation and split.")] = None,
    accept: Annotated[bool, Option("--accept", help="Group as proposed.")] = False,
) -> None:
    """Group videos into operations. By itself, it proposes how."""
    if bool(names) != (operation is not None) or sum(map(bool, (names, table, accept))) > 1:
        raise TrocarError("Give either videos and --operation, or --table, or --accept.")
    videos = open_project(context).videos
    if names and operation is not None:
        print_videos(videos.group(*names, operation=operation))
    elif table:
        print_videos(videos.group_by_table(table))
    elif not (proposed := videos.proposed_groups()):
        print("Neither folders nor numbering suggest that any more videos belong together.")
    elif accept:
        print_videos(videos.group_as_proposed())
    else:
        print_table(("Video", "Operation"), [(each.video.name, each.operation) for each in proposed], text_columns=2)
        logger.info("This is a proposal. `trocar group --accept` applies it.")


@commands.command()
def remove(context: Context, names: Annotated[list[str], Argument(help=_NAMES)]) -> None:
    """Forget videos and their labels. The files stay."""
    project = open_project(context)
    print(f"Removed {', '.join(video.name for video in project.videos.remove(*names))}")
    logger.info("`trocar restore %d` takes this back.", project.snapshots.history()[-1].number)


@commands.command()
def relink(context: Context, paths: Annotated[list[Path], Argument(help="Files, or folders to search.")]) -> None:
    """Find videos that have moved or been renamed."""
    relinked = open_project(context).videos.relink(*paths)
    for video in relinked.videos:
        print(f"{video.name} is now at {video.path}")
    exit_on(relinked.failures)
    logger.info("Every video is in its place.")


@classes.command()
def rename(context: Context, old: str, new: str) -> None:
    """Give a class another name."""
    open_project(context).classes.rename(old, new)
    print(f"{old} is now called {new}")


@classes.command()
def merge(
    context: Context,
    names: Annotated[list[str], Argument(help="The classes to give up.")],
    into: Annotated[str, Option(help="The class that gets their boxes and tags.")],
) -> None:
    """Make several classes one."""
    project = open_project(context)
    project.classes.merge(*names, into=into)
    print(f"Merged {', '.join(names)} into {into}")
    logger.info("`trocar restore %d` takes this back.", project.snapshots.history()[-1].number)


@classes.command()
def points(
    context: Context,
    name: Annotated[str | None, Argument(metavar="[CLASS]", help="By itself, the command lists all points.")] = None,
    names: Annotated[list[str] | None, Argument(metavar="[POINT]...", help="Such as left_tip right_tip.")] = None,
    none: Annotated[bool, Option("--none", help="Leave the class without points.")] = False,
) -> None:
    """Name a class's keypoints, or list them."""
    if (name is not None) != (bool(names) != none) or (names and none):
        raise TrocarError("Give a class and either its points or --none, as in `trocar classes points hook tip`.")
    of_project = open_project(context).classes
    before = {point for each in of_project.points().values() for point in each}
    if name is not None:
        of_project.name_points(name, *names or ())
    if named := of_project.points():
        print_table(("Class", "Points"), [(key, ", ".join(each)) for key, each in named.items()], text_columns=2)
    else:
        print("No class has points.")
    if gone := sorted(before.difference(*named.values())):
        logger.info(
            "Labels of %s are kept, and return with that name. `trocar classes rename-point` carries them to another.",
            ", ".join(gone),
        )


@classes.command()
def rename_point(context: Context, old: str, new: str) -> None:
    """Give a keypoint another name."""
    open_project(context).classes.rename_point(old, new)
    print(f"{old} is now called {new}")


@commands.command()
def imports(
    context: Context, undo: Annotated[int | None, Option(metavar="NUMBER", help="Take this import back.")] = None
) -> None:
    """List the imports, or undo one."""
    project = open_project(context)
    if undo is not None:
        project.imports.undo(undo)
        return print(f"Import {undo} is undone")
    rows = [
        (
            str(each.number),
            _local(each.made),
            ", ".join(each.formats),
            f"{each.files[0]}" + (f" and {len(each.files) - 1:,} more" if each.files[1:] else ""),
            f"{each.boxed_frames:,}",
            f"{each.tagged_videos:,}",
        )
        for each in project.imports.history()
    ]
    return print_table(("Import", "Made", "Format", "From", "Boxed frames", "Tagged videos"), rows, text_columns=4)


@commands.command()
def snapshots(context: Context) -> None:
    """List the copies of the project's store."""
    rows = [(str(each.number), _local(each.taken), each.reason) for each in open_project(context).snapshots.history()]
    print_table(("Snapshot", "Taken", "Reason"), rows, text_columns=3)


@commands.command()
def restore(context: Context, number: Annotated[int, Argument(help="As `trocar snapshots` lists it.")]) -> None:
    """Go back to a snapshot, keeping one of the present state."""
    print(f"The project is as it was at {_local(open_project(context).snapshots.restore(number).taken)}")


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
