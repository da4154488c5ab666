"""Ten times the labels take SQLite no more than about ten times the steps."""

from collections import Counter

from clips import write_clip
from project.projects import BOX, boxes_of, coco, presence

from trocar import Project
from trocar.project.store import Store


def test_importing_merging_reading_and_undoing_grow_with_their_labels(tmp_path, monkeypatch):
    steps, connect, clip = Counter(), Store._connect, write_clip(tmp_path / "v.mp4", 400)

    def counting(self, *arguments):
        db = connect(self, *arguments)
        db.set_progress_handler(lambda: steps.update([self.folder.name]), 100)
        return db

    monkeypatch.setattr(Store, "_connect", counting)
    for frames in (40, 400):
        project = Project(tmp_path / str(frames))
        project.add(clip)
        for name in ("hok", "hook"):
            boxes = coco(tmp_path / "boxes.json", {f"v_{n}.png": [(name, BOX)] for n in range(frames)}, [name])
            tags = presence(tmp_path / "v-tool.csv", **{name: {n: n // 2 % 2 for n in range(frames)}})
            project.import_labels(boxes, tags)
        project.classes.merge("hok", into="hook")
        assert len(boxes_of(project, "v")) == frames
        project.imports.undo(1)
    assert steps["400"] < 11 * steps["40"]
