"""`add`: register videos and image sequences where they lie."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.core.choices import DEFAULT_FPS, Eye
from trocar.core.errors import MediaError, ProjectError
from trocar.media.discover import Discovery, Found, discover
from trocar.media.masked import CONTENT_DIGITS
from trocar.media.owned import hand_over
from trocar.media.video import VideoFile
from trocar.project.cache import evict
from trocar.project.eyes import cut_to_eye
from trocar.project.imports import disown_videos
from trocar.project.naming import operation_name
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, list_videos, present_operations, read_video, set_fps
from trocar.workflows.videos.grouping import warn_of_parted_operations
from trocar.workflows.videos.registry import Registry

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Added:
    videos: list[Video]
    """Including any that the project had already."""
    failures: list[MediaError]
    """One bad file does not stop the others."""


def add(
    store: Store, paths: Sequence[Path], operation: str | None, test: bool, fps: float | None, eye: Eye | None = None
) -> Added:
    """`fps` and `eye` also change the sequences and videos that the project has already."""
    operation = None if operation is None else operation_name(operation)
    discovery = discover(paths, DEFAULT_FPS if fps is None else fps)
    for note in discovery.notes:
        logger.warning("%s", note)
    videos: list[Video] = []
    if discovery.found:
        store.create()
        with store.writing(before="eye" if eye else None) as db:
            operation = operation and present_operations(db, [operation])[operation]
            videos = _register(db, discovery, operation, test)
            disown_videos(db, [video.id for video in videos])
            if fps is not None:
                videos = [_with_fps(db, video, fps) for video in videos]
                if not any(video.kind == "images" or video.fps == fps for video in videos):
                    logger.warning("--fps is for sequences of pictures. A video file keeps its own clock.")
            if eye:
                videos = [cut_to_eye(db, video, eye) for video in videos]
            warn_of_parted_operations(list_videos(db))
        for video in videos:
            hand_over(video.path)  # labels will depend on it, even if it is an overlay or an export of ours
        if eye:
            _drop_cache(store, videos)
        _note_stereo(discovery.found, videos)
    if not videos:
        raise MediaError("\n".join(map(str, discovery.failures)) or "Nothing was given to add.")
    return Added(videos, discovery.failures)


def _register(db: Transaction, discovery: Discovery, operation: str | None, test: bool) -> list[Video]:
    """What cannot be added joins the discovery's failures."""
    registry, ids = Registry(db, discovery.found), []
    for each in discovery.found:
        try:
            _require_text(each.source.path)
            ids.append(registry.admit(each, operation, "test" if test else "train").id)
        except MediaError as error:
            discovery.failures.append(error)
    videos = [registry.videos[video_id] for video_id in dict.fromkeys(ids)]
    for video in videos:
        if test and video.split != "test":
            raise ProjectError(
                f"{video.path} belongs to the training operation {video.operation}. Nothing was added.\n"
                "Hold that operation out with `trocar hold-out`, or name another with --operation."
            )
        if operation not in (None, video.operation):
            raise ProjectError(
                f"{video.path} is already in the operation {video.operation}. Nothing was added.\n"
                "Move it with `trocar group`."
            )
    return videos


def _drop_cache(store: Store, videos: Sequence[Video]) -> None:
    """Fingerprints go by the content alone, and were taken of both eyes."""
    starts = {video.content_hash[:CONTENT_DIGITS] for video in videos}
    evict(store.folder, lambda _, start: start in starts, even_in_use=True)


def _note_stereo(found: Sequence[Found], videos: Sequence[Video]) -> None:
    sizes = {video.path: video.size for video in videos}
    for source in (each.source for each in found):
        if isinstance(source, VideoFile) and source.stereo and sizes.get(source.path) == source.whole_size:
            logger.warning(
                "%s looks like stereo, with both eyes in each frame. To keep one, add it again with --eye %s.",
                *(source.path, source.stereo),
            )


def _with_fps(db: Transaction, video: Video, fps: float) -> Video:
    if video.kind != "images" or video.fps == fps:
        return video
    set_fps(db, video, fps)
    logger.info("%s now runs at %g frames a second, not %g.", video.name, fps, video.fps)
    return read_video(db, video.id)


def _require_text(path: Path) -> None:
    """The store holds UTF-8, and a name from an older system may be in another encoding."""
    try:
        str(path).encode()
    except UnicodeEncodeError as error:
        raise MediaError(f"{path} has bytes in its name that are not text in UTF-8. Rename it.") from error
