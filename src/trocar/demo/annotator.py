"""A stand-in for the surgeon: it films generated scenes, and labels them from their truth in real label formats."""

import csv
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from trocar.core.boxes import Boxes
from trocar.core.progress import Progress
from trocar.demo.scene import CLASSES, KEYPOINTS, Scene
from trocar.formats.coco import CocoPicture, write_coco
from trocar.media.owned import output
from trocar.media.writing import VideoWriter
from trocar.project.naming import picture_name
from trocar.project.queue import QueuedFrame

FPS = 25


@dataclass
class Annotator:
    scenes: Mapping[str, Scene]
    """By the name of the clip."""
    folder: Path
    _truth: dict[str, list[Boxes]] = field(default_factory=dict)

    def film(self, name: str, seconds: int, progress: Progress) -> Path:
        scene, path = self.scenes[name], self.folder / "clips" / f"{name}.mp4"
        self._truth[name] = []
        filmed = path.exists()  # by an earlier demo, whose labels depend on it
        with nullcontext() if filmed else VideoWriter(path, scene.size, FPS) as writer:
            for frame in progress(range(seconds * FPS), f"Filming {name}", seconds * FPS):
                picture, boxes = scene.render(frame / FPS, tips=True)
                if writer:
                    writer.write(picture)
                self._truth[name].append(boxes)
        return path

    def tag(self, name: str, step: int) -> Path:
        """Write a presence file with a row for every `step`-th frame."""
        path = self.folder / "labels" / f"{name}-tool.txt"
        with output(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file, delimiter="\t")
            rows.writerow(["Frame", *CLASSES])
            for frame, boxes in list(enumerate(self._truth[name]))[::step]:
                rows.writerow([frame, *(int(label in boxes.objects.labels) for label in range(len(CLASSES)))])
        return path

    def box(self, queue: Iterable[QueuedFrame]) -> Path:
        """Write a COCO file with the boxes and tips of the queued frames, and of no others."""
        path = self.folder / "labels" / "boxes.json"
        pictures = (
            CocoPicture(picture_name(video, frame), self.scenes[video].size, self._truth[video][frame])
            for video, frame, _ in queue
        )
        write_coco(path, CLASSES, pictures, "The truth of a synthetic scene", keypoints=KEYPOINTS)
        return path
