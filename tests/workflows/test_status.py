import clips
from trainer import QUICK, box, film

import trocar


def test_following_the_advice_leads_from_nothing_to_a_scored_detector(tmp_path):
    project = trocar.Project(tmp_path / "project")

    def advised():
        return project.status().next.command.removeprefix("trocar ")

    assert advised().startswith("add")
    a, b = film(tmp_path, "a", 0, range(0, 300, 25)), film(tmp_path, "b", 1)
    project.add(tmp_path / "a", tmp_path / "b")
    assert advised() == "hold-out b"
    project.hold_out("b")
    assert advised().startswith("select --frames")
    queue = project.select(frames=10)
    assert advised() == "annotate"
    box(project, {name: a.pop(name) for name in (f"a_{entry.frame:06d}.png" for entry in queue)})
    assert advised() == "train"
    project.train(pool=0, **QUICK)
    assert advised().startswith("select --test")
    box(project, b)
    assert advised() == "evaluate"
    project.evaluate()
    assert advised().startswith("detect")
    box(project, a)
    assert advised() == "train"


def test_one_operation_is_advised_a_block_of_time(tmp_path):
    project = trocar.Project(tmp_path)
    project.add(clips.write_clip(tmp_path / "case 1.mp4", 100))
    assert project.status().next.command == "trocar hold-out 'case 1' --from 3"


def test_minutes_are_ten_seconds_a_box_and_one_a_tagged_frame(trained):
    status = trained.status().to_json()
    assert (status["boxed_frames"], status["tagged_frames"]) == (12, 16)
    assert status["annotation_minutes"] == round((10 * status["boxes"] + 16) / 60, 2)
