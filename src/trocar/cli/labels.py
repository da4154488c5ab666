"""The commands that look after videos and labels."""

import logging
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from trocar.cli import upkeep
from trocar.cli.app import Device, Json, ModelOption, Ray, Seed, app, exit_on, model_choice, open_project
from trocar.cli.terminal import print_json, print_table, print_videos
from trocar.core.choices import Eye, LabelFormat, ModelFormat, Strategy
from trocar.core.errors import TrocarError
from trocar.core.words import counted

logger = logging.getLogger(__name__)

export = typer.Typer(help="Write labels, queued frames, a video or a model for other tools.", no_args_is_help=True)
app.add_typer(export, name="export")
app.add_typer(upkeep.commands)

NewFolder = Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]


@app.command()
def add(
    context: Context,
    paths: Annotated[list[Path], Argument(help="Video files, pictures, or folders of either.")],
    operation: Annotated[str | None, Option(help="Make them parts of this one operation.")] = None,
    test: Annotated[bool, Option("--test", help="Hold them out for scoring.")] = False,
    fps: Annotated[float | None, Option(help="Frames a second that a sequence's numbers count; 25 at first.")] = None,
    eye: Annotated[Eye | None, Option(help="Keep this half of each frame of stereo video.")] = None,
    _: Ray = None,
) -> None:
    """Register videos where they lie, creating the project."""
    added = open_project(context).add(*paths, operation=operation, test=test, fps=fps, eye=eye)
    print_videos(added.videos)
    exit_on(added.failures)


@app.command()
def hold_out(
    context: Context,
    names: Annotated[list[str], Argument(help="Operations, or videos of them.")],
    start: Annotated[float | None, Option("--from", help="Only a block of one video, from this second.")] = None,
    end: Annotated[float | None, Option("--to", help="Only a block of one video, up to this second.")] = None,
    undo: Annotated[bool, Option("--undo", help="Give the operations back to training.")] = False,
) -> None:
    """Set operations aside for scoring."""
    project = open_project(context)
    if start is None and end is None:
        print(f"{'Back in training' if undo else 'Held out'}: {', '.join(project.hold_out(*names, undo=undo))}")
    elif undo or len(names) > 1:
        raise TrocarError("--from and --to hold out a block of one video. Give one name, and no --undo.")
    else:
        block = project.hold_out_block(names[0], start or 0, end)
        print(f"Held out frames {block[0]} to {block[-1]} of {names[0]}. Scores on them will be optimistic.")


@app.command("import")
def import_(
    context: Context,
    paths: Annotated[list[Path], Argument(help="Label files, or folders of them.")],
    label_format: Annotated[str | None, Option("--format", help="By default, told from the content.")] = None,
    classes: Annotated[str | None, Option(metavar="A,B", help="The names, for a format that has none.")] = None,
    video: Annotated[str | None, Option(metavar="NAME", help="The video that the labels are of.")] = None,
    empty: Annotated[
        bool | None,
        Option("--empty/--no-empty", show_default=False, help="Whether listed frames without boxes are empty."),
    ] = None,
    fps: Annotated[float | None, Option(help="Frames a second that tags count, if not the video's.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would happen, and store nothing.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Also replace labels made in the studio.")] = False,
    sheet: Annotated[Path | None, Option(metavar="FILE.jpg", help="Show the labels on a sample of frames.")] = None,
    json: Json = False,
) -> None:
    """Read boxes or tags."""
    names = None if classes is None else [name.strip() for name in classes.split(",")]
    result = open_project(context).import_labels(
        *paths,
        format=label_format,
        classes=names,
        video=video,
        empty=empty,
        fps=fps,
        dry_run=dry_run,
        overwrite=overwrite,
        sheet=sheet,
    )
    for note in result.notes:
        logger.info("%s", note)
    if json:
        return print_json(asdict(result))
    details = {
        "Videos": ", ".join(result.videos),
        "Boxes": result.boxed_frames and f"{result.boxes:,} on {counted(result.boxed_frames, 'frame')}",
        "Points": result.points and f"{result.points:,}",
        "Clipped to the picture": result.clipped_boxes and counted(result.clipped_boxes, "box"),
        "Tags": result.tagged_frames and counted(result.tagged_frames, "frame"),
        "Out of body": result.out_of_body_frames and counted(result.out_of_body_frames, "frame"),
        "Earlier labels replaced on": result.replaced_frames and counted(result.replaced_frames, "frame"),
        "A person's labels kept on": result.kept_frames and counted(result.kept_frames, "frame"),
        "New classes": ", ".join(result.new_classes),
        "New videos": ", ".join(result.new_videos),
        "Contact sheet": sheet,
        "To undo": result.number and f"trocar imports --undo {result.number}",
        "Stored": not result.number and ("nothing, in a dry run" if dry_run else "nothing new"),
    }
    return print("\n".join(f"{name}: {value}" for name, value in details.items() if value))


@app.command()
def status(context: Context, json: Json = False) -> None:
    """Show what is there, and the next sensible command."""
    from trocar.workflows.status.display import score_in_words

    now = open_project(context).status()
    if json:
        return print_json(now.to_json())
    if now.videos:
        print_videos(now.videos)
        print(f"\nClasses: {', '.join(now.classes) or 'none yet'}")
        for name, effort in (("Training", now.train), ("Held out", now.test)):
            print(
                f"{name}: {counted(effort.boxes, 'box')} on {counted(effort.boxed_frames, 'frame')}, "
                f"{counted(effort.tagged_frames, 'tagged frame')}, {effort.minutes:.0f} min of annotation"
            )
        if now.queued_frames:
            print(f"Queued for boxing: {counted(now.queued_frames, 'frame')}")
        for model in now.models:
            about = ", ".join([f"{model.recipe} recipe", *model.qualifiers, score_in_words(model)])
            print(f"Model {model.number}: {about}", *(model.score.caveats if model.score else ()), sep="\n  ")
        if now.confidence:
            shares = ", ".join(f"{name} {share:.0%}" for name, share in now.confidence.items())
            print(f"Its confidence on new operations, against its training videos: {shares}")
        print()
    return print(f"{now.next.reason}\nNext: {now.next.command}")


@app.command()
def select(
    context: Context,
    frames: Annotated[int | None, Option(help="This many frames.")] = None,
    fraction: Annotated[float | None, Option(help="This share of all frames, up to 1.")] = None,
    minutes: Annotated[float | None, Option(help="As many as can be boxed in this time.")] = None,
    strategy: Annotated[Strategy, Option(help="How to choose.")] = "auto",
    test: Annotated[bool, Option("--test", help="Draw held-out frames, evenly, for scoring.")] = False,
    operation: Annotated[list[str] | None, Option(help="Only in this operation. It may be repeated.")] = None,
    class_name: Annotated[str | None, Option("--class", help="Only frames that show this class.")] = None,
    seed: Seed = 0,
    json: Json = False,
    _: Ray = None,
    __: Device = None,
) -> None:
    """Queue the frames that are worth boxing."""
    project = open_project(context)
    queue = project.select(
        frames=frames,
        fraction=fraction,
        minutes=minutes,
        strategy=strategy,
        test=test,
        seed=seed,
        operation=operation or (),
        class_name=class_name,
    )
    if json:
        return print_json([entry._asdict() for entry in queue])
    if not queue:
        return None
    print_table(("Video", "Queued"), [(name, str(count)) for name, count in Counter(e.video for e in queue).items()])
    if test:
        logger.info("These frames are held out: their boxes will score a model, and never teach it.")
    return logger.info("Box them with `trocar annotate`, or in another tool after `trocar export queue DIR`.")


@export.command()
def labels(
    context: Context,
    folder: NewFolder,
    label_format: Annotated[LabelFormat, Option("--format", help="The label format.")] = "coco",
    pseudo_labels: Annotated[bool, Option("--pseudo-labels", help="Add a model's boxes on unboxed frames.")] = False,
    model: ModelOption = None,
    _: Device = None,
) -> None:
    """Write the labels with their pictures."""
    project = open_project(context)
    exported = project.export_labels(folder, label_format, pseudo_labels=pseudo_labels, model=model_choice(model))
    print(f"Wrote {counted(exported.pictures, 'frame')} with labels to {exported.folder}")
    if exported.model_labelled:
        print(f"Labelled by the model, and checked by nobody: {exported.model_labelled:,} of them")
    if exported.left_out:
        logger.warning(
            "Left out %s with an unknown class or an ignore region, which %s would pass off as background.",
            counted(exported.left_out, "boxed frame"),
            label_format,
        )


@export.command()
def model(
    context: Context,
    folder: NewFolder,
    model_format: Annotated[ModelFormat, Option("--format", help="The model format.")] = "onnx",
    model: ModelOption = None,
) -> None:
    """Write a model for deployment, and check its boxes against the trained one's."""
    written = open_project(context).export_model(folder, model_format, model=model_choice(model))
    print(f"Wrote the model to {written}")


@export.command()
def queue(context: Context, folder: NewFolder) -> None:
    """Write the queued frames as pictures, to box in any tool."""
    exported = open_project(context).export_queue(folder)
    print(f"Wrote {counted(exported.pictures, 'picture')} to {exported.folder}")


@export.command()
def video(
    context: Context,
    name: Annotated[str, Argument(help="A video of the project.")],
    out: Annotated[Path, Argument(metavar="OUT.mp4", help="The file to write.")],
) -> None:
    """Write a video with its masks and out-of-body stretches black, and no sound or metadata."""
    exported = open_project(context).export_video(name, out)
    hidden = f"{counted(exported.masks, 'mask')} and {counted(exported.black_frames, 'out-of-body frame')}"
    print(f"Wrote {counted(exported.frames, 'frame')} to {exported.file}, with {hidden} black")
    logger.info("Only what was marked in the studio or imported is hidden. Watch the video before you share it.")
