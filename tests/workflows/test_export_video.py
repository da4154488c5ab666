import av
import clips
import numpy as np
import pytest

import trocar
from trocar.media.video import VideoFile
from trocar.project.masks import add_mask
from trocar.project.splits import set_excluded
from trocar.project.store import Store


@pytest.fixture
def project(tmp_path):
    return trocar.Project(tmp_path / "project")


def test_what_was_marked_is_black_and_the_rest_keeps_its_frames_and_times(project, tmp_path):
    times = [0, 0.04, 0.08, 0.48, 0.52]
    clip = clips.write_clip(tmp_path / "case1.mp4", [0xFFF0 + n for n in range(5)], times=times)
    [video] = project.add(clip).videos
    with Store(project.folder).writing() as db:
        add_mask(db, video, (0, 48, 24, 64), shared=False)
        set_excluded(db, video, range(1, 3), True)
    for _ in range(2):
        result = project.export_video("case1", tmp_path / "out.mp4")
    assert (result.frames, result.masks, result.black_frames) == (5, 1, 2)
    numbers = [clips.number_of(picture) for picture in clips.played(result.file)]
    assert numbers == [0xEFF0, 0, 0, 0xEFF3, 0xEFF4]
    np.testing.assert_allclose(VideoFile.scan(result.file).times, times, atol=1e-3)


def test_sound_and_metadata_stay_behind(project, tmp_path):
    with av.open(str(tmp_path / "case1.mp4"), "w") as file:
        file.metadata["title"] = "patient-4711"
        pictures, sound = file.add_stream("libx264", 25, width=96, height=64), file.add_stream("aac", 8000)
        pictures.metadata["handler_name"] = "patient-4711"
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        for stream, frame in ((pictures, av.VideoFrame.from_ndarray(clips.numbered_picture(1))), (sound, silence)):
            file.mux([*stream.encode(frame), *stream.encode()])
    project.add(tmp_path / "case1.mp4")
    out = project.export_video("case1", tmp_path / "out.mp4").file
    assert [b"patient-4711" in file.read_bytes() for file in (tmp_path / "case1.mp4", out)] == [True, False]
    with av.open(str(out)) as file:
        assert [stream.type for stream in file.streams] == ["video"]


def test_an_image_sequence_becomes_a_video(project, tmp_path):
    clips.write_sequence(tmp_path / "stills", "v1", [3, 50, 900])
    project.add(tmp_path / "stills")
    out = project.export_video("v1", tmp_path / "out.mp4").file
    assert [clips.number_of(picture) for picture in clips.played(out)] == [3, 50, 900]


@pytest.mark.parametrize(
    ("name", "out", "message"),
    [
        ("a", "a.mp4", "already there"),
        ("a", "out.avi", "ends in .mp4"),
        ("case", "out.mp4", "one of a, b"),
        ("c", "out.mp4", "called c"),
    ],
)
def test_mistakes_are_refused(project, tmp_path, name, out, message):
    videos = [clips.write_clip(tmp_path / f"{each}.mp4", [ord(each)]) for each in "ab"]
    project.add(*videos, operation="case")
    with pytest.raises(trocar.TrocarError, match=message):
        project.export_video(name, tmp_path / out)
