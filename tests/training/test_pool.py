import pytest
from trainer import QUICK, box, film, tag

import trocar
from trocar.core.boxes import Boxes
from trocar.project.labels import write_verdict
from trocar.project.people import begin_edit
from trocar.project.splits import footage
from trocar.project.store import Store
from trocar.training.pool import pool_by_video


def tool(label):
    return Boxes.of([(10, 10, 60, 60)], label)


@pytest.fixture
def misnamed(tmp_path):
    """Frames 50 to 125 are tagged as class 1, but the boxes on frame 75 show class 2."""
    names, project = list(film(tmp_path, "a", 0)), trocar.Project(tmp_path / "project")
    project.add(tmp_path / "a")
    tag(project, "a", {name: tool(int(2 <= row <= 5)) for row, name in enumerate(names)})
    box(project, {names[3]: tool(2)})
    return project


def pool_tags(project):
    with Store(project.folder).reading() as db:
        [pool] = pool_by_video([*footage(db, "train")], 100)
    return [each.known.tags.tolist() for each in pool]


def test_learning_does_without_an_interval_that_boxes_contradict(misnamed):
    right, boxed, doubted = [1, 0, 0, 0], [0, 0, 1, 0], [0, -1, -1, 0]
    assert pool_tags(misnamed) == [right, right, doubted, boxed, doubted, doubted, right, right]


def test_a_verdict_outweighs_the_doubt(misnamed):
    with Store(misnamed.folder).writing() as db:
        write_verdict(db, begin_edit(db, "first"), 1, 125, tool(1), right=True)
    assert pool_tags(misnamed)[5] == [0, 1, -1, 0]


def test_training_names_the_frame_and_leaves_the_tags_as_given(misnamed, caplog):
    misnamed.train("teacher", **QUICK)
    assert "The boxes contradict the tags on 1 frame, such as a frame 75." in caplog.text
    with Store(misnamed.folder).reading() as db:
        [part] = footage(db, "train")
    assert part.labels.tags(part.frames)[:, 1].tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
