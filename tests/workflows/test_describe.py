import json
import subprocess
import sys

import numpy as np
import pytest
from pages import Page
from trainer import box, film

import trocar
from trocar.core.boxes import Boxes
from trocar.core.errors import ProjectError
from trocar.metrics.census import GRID, heat_map

CLASSES = ("grasper", "<b>bean")
TOP_LEFT, RIGHT = [0, 0, 80, 48], [80, 0, 160, 96]


@pytest.fixture
def project(tmp_path):
    project = trocar.Project(tmp_path / "project")
    a, c = list(film(tmp_path, "a", 0, range(6))), list(film(tmp_path, "c", 1, range(1)))
    project.add(tmp_path / "a")
    project.add(tmp_path / "c", test=True)
    truth = {
        a[0]: Boxes.of([TOP_LEFT, RIGHT], 0),
        a[1]: Boxes.of([TOP_LEFT, RIGHT], [0, 1]),
        a[2]: Boxes.of([TOP_LEFT, RIGHT], [0, 1], ignore=[False, True]),  # may or may not be alone
        c[0]: Boxes.of([TOP_LEFT], 0),
    }
    box(project, truth, CLASSES)
    (tmp_path / "a-tool.txt").write_text("Frame\tgrasper\t<b>bean\n0\t1\t1\n3\t0\t1\n4\t1\t1\n")  # 0 has no bean's box
    project.import_labels(tmp_path / "a-tool.txt")
    return project


def test_counts_by_class_split_and_operation(project):
    command = [sys.executable, "-m", "trocar", "-p", project.folder, "describe", "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert result["per_class"] == {
        "grasper": {"boxes": 5, "boxed_frames": 4, "tagged_frames": 2, "frames": 5, "frames_alone": 2},
        "<b>bean": {"boxes": 1, "boxed_frames": 1, "tagged_frames": 3, "frames": 3, "frames_alone": 1},
    }
    assert result["co_occurrence"] == [[5, 2], [2, 3]]
    assert [result["per_split"][split]["grasper"]["boxes"] for split in ("train", "test")] == [4, 1]
    assert [(each["operation"], each["split"]) for each in result["per_operation"]] == [("a", "train"), ("c", "test")]


def test_the_report_has_a_heat_map_a_class_and_no_frames(project):
    result = project.describe()
    assert result.counts.total.heat[0, :: GRID - 1, :: GRID - 1].tolist() == [[4, 1], [0, 1]]
    page = Page(result.report.read_text(encoding="utf-8"))
    assert "grasper 5 boxes, peak 80.0%" in page.text
    assert "No held-out frame has a box to score for <b>bean." in page.text
    assert len(page.images("image/svg+xml")) == sum(tag == "img" for tag, _ in page.elements) == 2


def test_a_box_adds_its_area_to_the_heat():
    corners = np.sort(np.random.default_rng(0).random((50, 2, 2)), axis=1).reshape(-1, 4)
    assert heat_map(corners).mean() == pytest.approx(Boxes.of(corners).areas.sum())


def test_without_labels_it_says_how_to_get_some(tmp_path):
    film(tmp_path, "a", 0, range(1))
    project = trocar.Project(tmp_path / "project")
    project.add(tmp_path / "a")
    with pytest.raises(ProjectError, match="trocar import"):
        project.describe()
