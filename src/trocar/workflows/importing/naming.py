"""Which of the project's videos a name, or the folders around a label file, point to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from trocar.core.errors import LabelError
from trocar.media.files import absolute
from trocar.media.names import as_uploaded, fits_any_video, frame_of, without_tool_words
from trocar.project.videos import Video
from trocar.workflows.importing.groups import Group
from trocar.workflows.videos.registry import Registry


class VideoNames:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._by_upload_name: defaultdict[str, list[Video]] = defaultdict(list)
        self._by_case: defaultdict[str, list[Video]] = defaultdict(list)
        for video in registry.videos.values():
            self._by_upload_name[as_uploaded(video.name.rpartition("/")[2])].append(video)
            for case in {video.operation, video.name.partition("/")[0]}:
                self._by_case[case.casefold()].append(video)

    def named(self, name: str, folders: Collection[str] = ()) -> list[Video]:
        if not name:
            return []
        uploaded = (self._registry.videos[video.id] for video in self._by_upload_name[as_uploaded(name)])
        return self._registry.named(name, folders) or list(uploaded)

    def chosen(self, name: str) -> Video | None:
        """As a user may type it: a video, or an operation that has only one."""
        exact = self._registry.called(name)
        videos = [exact] if exact else self.named(name) or self._by_case[name.casefold()]
        if len(videos) > 1:
            raise LabelError(f"--video {name} could be {videos[0].name} or {videos[1].name}. Name one of them.")
        return next(iter(videos), None)

    def of_stills(self, group: Group, labels: Path) -> list[Video]:
        """The videos that pictures' names point to. Where folders narrow them down, no other may stand in."""
        hints = folder_hints(group.name, labels)
        if not group.is_of_stills:
            videos = self.named(group.name, hints) if group.recording else []
        else:
            prefix, _ = frame_of(group.name)
            exported_as = PurePosixPath(group.name).stem.rpartition("_")[0]
            videos = list(dict.fromkeys(self.named(prefix, hints) + self.named(exported_as, hints)))
            if not group.files and fits_any_video(prefix):
                videos = [video for video in videos if _is_no_coincidence(video, prefix, group.name, labels)]
            videos = videos or (self.named(group.recording, hints) if group.is_numbered else [])
        if videos or group.recording or not group.is_numbered:
            return hinted(videos, group.name, labels) or videos
        return self.told_by_folders(group.name, labels)

    def told_by_folders(self, target: str, labels: Path) -> list[Video]:
        """For labels whose own names say nothing: by the label file's name, or the nearest folder that says anything.

        Folders further up never count, or `op9/labels/case1` would go to `op9` where the project lacks `case1`.
        """
        labels, own = absolute(labels), _telling(PurePosixPath(target).parent.parts)
        if own:
            return self._meant_by(own[0])
        is_file = not labels.is_dir()
        folders = _telling((labels.parent if is_file else labels).parts)[:1]
        names = [*_telling([labels.stem] if is_file else []), *folders]
        return next(filter(None, map(self._meant_by, names)), [])

    def _meant_by(self, folder: str) -> list[Video]:
        names = (folder, without_tool_words(folder))
        return next(filter(None, (self.named(name) or self._by_case[name.casefold()] for name in names)), [])


def hinted(videos: Sequence[Video], name: str, labels: Path) -> list[Video]:
    """Of namesakes such as `case1/video`, those whose first folder also stands in the name or the label file's path."""
    hints = folder_hints(name, labels)
    return [video for video in videos if "/" in video.name and video.name.partition("/")[0] in hints]


def nearest(videos: Sequence[Video], name: str, labels: Path) -> Video | None:
    """The only one, or the one whose own folders also stand in the name or in the label file's path."""
    if len(videos) < 2:
        return next(iter(videos), None)
    folders = [{*video.path.parts, *video.name.split("/")} for video in videos]
    uses, hints = Counter(folder for own in folders for folder in own), folder_hints(name, labels)
    told = [video for video, own in zip(videos, folders, strict=True) if any(uses[each] == 1 for each in own & hints)]
    if len(told) != 1:
        raise LabelError(
            f"{labels}: {name} could be in {videos[0].name} or {videos[1].name}. Nothing was imported.\n"
            "Say which with --video NAME, or put each video's labels in a folder named like that video's own."
        )
    return told[0]


def folder_hints(name: str, labels: Path) -> set[str]:
    return {*PurePosixPath(name).parts[:-1], *absolute(labels).parts}


def _is_no_coincidence(video: Video, prefix: str, name: str, labels: Path) -> bool:
    """Labels on `out_0001.png` fit any pictures that FFmpeg wrote, so the two must share their nearest folder."""
    if video.kind == "video":
        return bool(prefix)
    above = absolute(labels) if labels.is_dir() else absolute(labels).parent
    return _telling((*above.parts, *PurePosixPath(name).parent.parts))[:1] == _telling(video.path.parts)[:1]


def _telling(folders: Sequence[str]) -> list[str]:
    """Nearest first."""
    return [name for name in reversed(folders) if without_tool_words(name)]
