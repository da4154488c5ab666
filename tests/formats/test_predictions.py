from pathlib import Path

import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.cvat_writing import write_video
from trocar.formats.detections_csv import FrameDetections, write_csv
from trocar.formats.mot_writing import write_results
from trocar.formats.predictions import ScoredPicture, read_predictions

CLASSES, SIZE = ["grasper", "hook"], Size(100, 50)
FOUND, NONE = Boxes.of([10, 20, 40, 30], 1, 0.75, tracks=3), Boxes.of()


def scored(video, file, frames=(0, 1)):
    return [ScoredPicture(f"{video}_{n:06d}.jpg", Path(file.format(n)), n) for n in frames]


def written(path, *sources):
    """Each source has a box on frame 1 alone."""
    rows = [FrameDetections(source.format(n), n, 0, SIZE, [NONE, FOUND][n]) for source in sources for n in (0, 1)]
    if path.suffix == ".csv":
        write_csv(path, CLASSES, rows)
    elif path.suffix == ".json":
        pictures = [CocoPicture("any.jpg", SIZE, r.boxes, {"source": r.source, "frame": r.frame}) for r in rows]
        write_coco(path, CLASSES, pictures, "", scores=True)
    elif path.suffix == ".txt":
        write_results(path, [(row.frame, row.boxes) for row in rows])
    else:
        write_video(path, CLASSES, sources[0], SIZE, 2, {row.frame: row.boxes for row in rows}, by_model=True)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".json", ".txt", ".xml"])
def test_whatever_detect_writes_is_read_back(tmp_path, suffix):
    pictures = [None, *scored("Case_1", "/films/Case 1.mp4")]
    assert read_predictions(written(tmp_path / f"found{suffix}", "Case 1.mp4"), pictures, CLASSES) == [
        NONE,
        NONE,
        FOUND,
    ]


@pytest.mark.parametrize("suffix", [".csv", ".json"])
@pytest.mark.parametrize(
    ("pictures", "sources"),
    [
        (scored("op9", "/op9/frames/frame_{}.png"), ["frame_{}.png"]),
        (scored("op9", "/op9/frames/frame_{}.png"), ["op9_00000{}.jpg"]),
        (scored("b_video", "/b/video.mp4") + scored("c_video", "/c/video.mp4"), [f"{f}/video.mp4" for f in "abc"]),
    ],
    ids=["bare numbers", "exported", "namesakes"],
)
def test_sources_find_their_frames(tmp_path, suffix, pictures, sources):
    found = read_predictions(written(tmp_path / f"found{suffix}", *sources), pictures, CLASSES)
    assert found == [NONE, FOUND] * (len(pictures) // 2)


@pytest.mark.parametrize("suffix", [".txt", ".xml"])
def test_files_of_one_video_each_are_given_as_a_folder(tmp_path, suffix):
    pictures = scored("a", "/a.mp4") + scored("b", "/b.mp4")
    with pytest.raises(LabelError, match="lacks 1 of the videos to be scored, such as b"):
        read_predictions(written(tmp_path / f"a{suffix}", "a.mp4"), pictures, CLASSES)
    written(tmp_path / f"b{suffix}", "b.mp4")
    assert read_predictions(tmp_path, pictures, CLASSES) == [NONE, FOUND] * 2


def test_a_table_may_have_no_rows_for_a_video_but_not_be_of_others(tmp_path, caplog):
    pictures = scored("a", "/a.mp4")
    assert read_predictions(written(tmp_path / "none.csv"), pictures, CLASSES) == [NONE, NONE]
    assert "has no rows for a" in caplog.text
    with pytest.raises(LabelError, match="lacks 1 of the videos"):
        read_predictions(written(tmp_path / "other.csv", "z.mp4"), pictures, CLASSES)


def test_an_overlay_is_no_file_of_boxes(tmp_path):
    with pytest.raises(LabelError, match="is a video"):
        read_predictions(tmp_path / "overlay.mp4", scored("a", "/a.mp4"), CLASSES)


@pytest.mark.parametrize("right", ["1100,5", "1,100.5", "1.100,5", "1\xa0100,5"])
def test_a_spreadsheets_numbers_are_read(tmp_path, right):
    (tmp_path / "a.csv").write_text(f"source;frame;class;score;x1;y1;x2;y2\na;0;hook;0,750;1;2;{right};4", "utf-8")
    [found, _] = read_predictions(tmp_path / "a.csv", scored("a", "/a.mp4"), CLASSES)
    assert found == Boxes.of([1, 2, 1100.5, 4], 1, 0.75)


def test_an_empty_cell_moves_no_other_into_its_place(tmp_path):
    (tmp_path / "a.txt").write_text("1,3,,20,30,10,0.75,1,1,2\n")
    with pytest.raises(LabelError, match="line 1: a value is ''"):
        read_predictions(tmp_path / "a.txt", scored("a", "/a.mp4"), CLASSES)


def test_a_category_may_be_a_number_in_quotation_marks(tmp_path):
    (tmp_path / "a.json").write_text('[{"image_id": "a_000000", "category_id": "2", "bbox": [1, 2, 3, 4], "score": 1}]')
    assert read_predictions(tmp_path / "a.json", scored("a", "/a.mp4"), CLASSES)[0] == Boxes.of([1, 2, 4, 6], 1)
