import numpy as np
import pytest

from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.formats.reading import read_labels

MASK = "annotations/seq2_frame007.png"


def mask(*regions):
    pixels = np.zeros((100, 200, *np.shape(regions[0][0] if regions else 0)), np.uint8)
    for value, left, top, right, bottom in regions:
        pixels[top:bottom, left:right] = value
    return pixels


@pytest.fixture
def read_mask(picture, tmp_path):
    def read_folder(pixels, classes=("grasper", "hook")):
        picture(MASK, pixels)
        [labels] = read_labels([tmp_path], classes=classes)
        return labels

    return read_folder


@pytest.mark.parametrize(
    ("regions", "expected"),
    [
        ([], Boxes.of()),
        ([(2, 0, 0, 200, 100)], Boxes.of([0, 0, 200, 100], 1)),
        ([(1, 10, 20, 30, 40), (2, 30, 20, 35, 25)], Boxes.of([[10, 20, 30, 40], [30, 20, 35, 25]], [0, 1])),
        ([(1, 10, 20, 30, 40), (1, 34, 20, 50, 45)], Boxes.of([10, 20, 50, 45])),
        ([(1, 10, 20, 30, 40), (1, 35, 20, 50, 45)], Boxes.of([[10, 20, 30, 40], [35, 20, 50, 45]])),
        ([(1, 5, 5, 6, 6)], Boxes.of([5, 5, 6, 6], ignore=True)),
    ],
    ids=["empty", "whole picture", "two classes", "cut by a thread", "two of a class", "speck"],
)
def test_regions_become_boxes(read_mask, regions, expected):
    assert read_mask(mask(*regions)).pictures[0].boxes == expected


@pytest.mark.parametrize(
    ("value", "classes", "name"),
    [
        (4, ["endovis2018"], "monopolar curved scissors"),
        (4, ["endovis2018-nine"], "vessel sealer"),
        (1, ["Background", "hook"], "hook"),
        (64, ["32=grasper", "64=hook", "255=background"], "hook"),
        ((2, 2, 2), ["grasper", "hook"], "hook"),
        ((255, 0, 1), ["#FF0001=hook"], "hook"),
        ((128, 0, 0), None, "clipper"),
    ],
)
def test_mappings(write, read_mask, value, classes, name):
    write("labelmap.txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\nclipper:128,0,0::\n")
    labels = read_mask(mask((value, 10, 10, 20, 20)), classes)
    assert [labels.classes[label] for label in labels.pictures[0].boxes.labels] == [name]
    assert "background" not in map(str.lower, labels.classes)


@pytest.mark.parametrize(
    ("pixels", "classes", "message"),
    [
        (mask(), None, "nothing says which value is which class"),
        (mask(), ["1=a", "b"], "write every class once"),
        (mask((3, 0, 0, 9, 9)), ["a", "b"], "the value 3, which has no class"),
        (mask(((255, 0, 0), 0, 0, 9, 9)), ["a"], "a mask in colour"),
        (np.zeros((1, 8193), np.uint8), ["a"], "over 8,192 pixels a side"),
    ],
)
def test_faults_are_named(read_mask, pixels, classes, message):
    with pytest.raises(LabelError, match=message):
        read_mask(pixels, classes)


def test_a_mask_labels_the_picture_of_its_name(picture, read_mask):
    media = picture("images/seq2_frame007.jpg")
    [labelled] = read_mask(mask()).pictures
    assert (labelled.target, labelled.media, labelled.size) == (media.name, media, (200, 100))


def test_any_folder_holds_masks_if_the_user_says_so(picture):
    folder = picture("drawn/a_1.png").parent
    assert len(read_labels([folder], "masks", ["hook"])[0].pictures) == 1


def test_masks_beside_other_labels_are_only_noted(write, read_mask):
    write("v1-tool.txt", "Frame,Hook\n0,1")
    assert "masks were not read" in read_mask(mask(), None).notes[0]
