"""Labels that Trocar exported bring their videos' operations and split back with them."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

from trocar.core.labels import LabelSet
from trocar.formats.manifest import ManifestVideo, find_manifest, read_manifest
from trocar.media.sequence import ImageSequence
from trocar.project.naming import file_stem
from trocar.project.splits import add_stretch, set_split, stretches
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, move_video, open_source, replace_source


def restore_operations(db: Transaction, sets: Sequence[LabelSet], video_ids: Set[int]) -> list[str]:
    """Call it before the labels of these videos are stored. Returns notes.

    A video that has labels already stays where the project has it, and no video leaves the held-out side.
    """
    manifests = {file for labels in sets if (file := find_manifest(labels.path))}
    return [note for file in sorted(manifests) for note in _restore(db, file, video_ids)]


def _restore(db: Transaction, file: Path, video_ids: Set[int]) -> Iterator[str]:
    listed, videos = read_manifest(file).videos, list_videos(db)
    labelled = set(db.column("SELECT video_id FROM coverage UNION SELECT video_id FROM tags"))
    settled = {video.operation for video in videos if video.id in labelled and video.split == "train"}
    shared = {video.operation for video in videos if video.id not in video_ids}  # with videos that are not imported

    held_out: set[str] = set()
    trained_on: set[str] = set()
    for video in videos:
        if video.id not in video_ids or not (was := listed.get(_exported_name(db, video, file.parent))):
            continue
        operation, is_test = video.operation, "test" in (was.split, video.split)
        if video.id not in labelled:
            if operation not in shared and not (is_test and was.operation in settled):
                move_video(db, video, operation := was.operation)
            _restore_frames(db, video, was, file.parent)
        if is_test:
            (trained_on if operation in settled else held_out).add(operation)

    if moved := sorted(held_out & {video.operation for video in list_videos(db) if video.split == "train"}):
        for operation in moved:
            set_split(db, operation, "test")
        yield f"{file}: held out, as in the export: {', '.join(moved)}."
    if trained_on:
        yield (
            f"{file}: the export held out {', '.join(sorted(trained_on))}, which this project already trains on. "
            "`trocar hold-out` changes that."
        )


def _exported_name(db: Transaction, video: Video, export: Path) -> str:
    """A video that is made of the export's own pictures may have been named after their folder."""
    if _is_part_of(export, video):
        source = open_source(db, video)
        return source.file(int(source.frames[0])).stem.rpartition("_")[0]
    return file_stem(video.name)


def _restore_frames(db: Transaction, video: Video, was: ManifestVideo, export: Path) -> None:
    if not stretches(db, video, "test"):
        for kind, start, stop in was.blocks:
            if start < stop:
                add_stretch(db, video, kind, range(start, stop))
    if _is_part_of(export, video) and isinstance(source := open_source(db, video), ImageSequence):
        replace_source(db, video, replace(source, fps=was.fps))


def _is_part_of(export: Path, video: Video) -> bool:
    return video.kind == ImageSequence.kind and video.path.resolve().is_relative_to(export.resolve())
