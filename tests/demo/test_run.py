from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from trocar.core.errors import TrocarError
from trocar.core.progress import silent
from trocar.demo.run import run_demo
from trocar.demo.scene import INSTRUMENTS
from trocar.media.video import VideoFile

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "trocar-demo"
    return folder, *run_demo(folder, silent)


def test_the_demo_learns_to_find_the_tools_in_a_clip_that_it_never_saw(demo):
    """The one test of the whole recipe's accuracy, and most of the suite's time."""
    _, evaluation, overlay, _ = demo
    assert min(scores.ap50 for scores in evaluation.scores.per_class.values()) > 0.8
    assert "synthetic" in evaluation.report.read_text(encoding="utf-8")
    assert len(VideoFile.scan(overlay).frames) == 200


def test_the_demo_ends_with_an_analysis_that_follows_the_tips(demo):
    rows = list(demo[-1].instruments)
    assert {row["point"] for row in rows} == {"tip"}
    assert {row["class"] for row in rows if row["side"] == "left" and row["seconds_in_view"] > 1} == {"grasper"}
    assert {row["class"] for row in rows if row["side"] == "right"} == set(INSTRUMENTS)


def test_the_example_notebook_runs_on_the_demos_project_and_hands_tracks_to_supervision(demo):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("isinstance(detections, sv.Detections), len(table) > 0"))
    NotebookClient(notebook, timeout=300).execute(cwd=str(demo[0].parent))
    assert notebook.cells[-1].outputs[0].data["text/plain"] == "(True, True)"


def test_the_demo_keeps_out_of_a_folder_with_other_files(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(TrocarError, match="other files"):
        run_demo(tmp_path, silent)
