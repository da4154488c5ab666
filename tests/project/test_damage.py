import random
import shutil

import pytest
from clips import write_clip, write_sequence
from project.projects import BOX, boxes_of, coco, confirm, contents, draft, presence

from trocar import Project
from trocar.core.errors import TrocarError

PAGE = 4096


@pytest.mark.parametrize("damage", ["zeros", "noise", "a few bytes"])
def test_any_damaged_page_is_either_harmless_or_named_with_the_way_back(tmp_path, damage):
    project, rng = Project(tmp_path / "project"), random.Random(0)
    write_sequence(tmp_path / "stills", "s", [1, 2])
    project.add(write_clip(tmp_path / "v.mp4", 12), tmp_path / "stills")
    labels = coco(tmp_path / "v.json", {f"v_{frame}.png": [("hook", BOX)] * 20 for frame in range(8)})
    project.import_labels(labels, presence(tmp_path / "v-tool.csv", hook={9: 1, 10: 0}))
    draft(project, "v", 10, "hook")
    confirm(project, "v", 11, "hook")
    before, status = contents(project), project.status()
    file = project.folder / "trocar.sqlite"
    sound = file.read_bytes()
    project.videos.remove("s")
    snapshot, named = project.snapshots.history()[-1].number, 0

    for end in range(PAGE, len(sound) + 1, PAGE):
        size = 16 if damage == "a few bytes" else PAGE
        start = end - size
        file.write_bytes(damaged := sound[:start] + (bytes if damage == "zeros" else rng.randbytes)(size) + sound[end:])
        shutil.rmtree(project.folder / "cache", ignore_errors=True)
        try:
            assert project.status() == status or size < PAGE  # SQLite keeps no checksums of values
        except TrocarError as error:
            named, last, message = named + 1, damaged, str(error)
            assert "is damaged" in message
            assert "`trocar restore`" in message
    assert named > 5
    file.write_bytes(last)
    project.snapshots.restore(snapshot)
    assert contents(project) == before
    assert len(boxes_of(project, "v")) == 8
