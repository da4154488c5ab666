import pytest

from trocar.core.errors import TrocarError
from trocar.core.progress import silent
from trocar.demo.run import run_demo
from trocar.media.video import VideoFile


def test_the_demo_learns_to_find_the_tools_in_a_clip_that_it_never_saw(tmp_path):
    """The one test of the whole recipe's accuracy, and most of the suite's time."""
    evaluation, overlay = run_demo(tmp_path, silent)
    assert min(scores.ap50 for scores in evaluation.scores.per_class.values()) > 0.8
    assert "synthetic" in evaluation.report.read_text(encoding="utf-8")
    assert len(VideoFile.scan(overlay).frames) == 200


def test_the_demo_keeps_out_of_a_folder_with_other_files(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(TrocarError, match="other files"):
        run_demo(tmp_path, silent)
