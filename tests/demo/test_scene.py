import numpy as np
import pytest

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.demo import props
from trocar.demo.scene import CLASSES, Scene

SMALL = Size(320, 180)
BEAN = CLASSES.index("bean")


def beans_at(scene, time):
    boxes = scene.render(time)[1].objects
    return boxes[boxes.labels == BEAN]


def test_a_frame_depends_on_seed_and_time_alone():
    scene = Scene(1, SMALL)
    scene.render(40.0)
    picture, boxes = scene.render(3.0)
    same_picture, same_boxes = Scene(1, SMALL).render(3.0)
    assert (picture.dtype, picture.shape) == (np.uint8, (180, 320, 3))
    assert np.array_equal(picture, same_picture)
    assert boxes == same_boxes
    assert boxes != Scene(2, SMALL).render(3.0)[1]


def test_boxes_tightly_enclose_what_is_drawn(monkeypatch):
    """On a pure green pad, which shadows only darken, any red or blue belongs to a head or a bean."""
    monkeypatch.setattr(props, "pad", lambda _, size: np.full((size.height, size.width, 3), (0, 255, 0), np.uint8))
    monkeypatch.setattr(props, "draw_shaft", lambda *_: None)
    monkeypatch.setattr("trocar.demo.scene.SHAFT", np.zeros((4, 2)))
    scene = Scene(0)
    for time in np.arange(0, 8, 0.6):
        picture, boxes = scene.render(time)
        drawn = np.maximum(picture[..., 0], picture[..., 2]) > 12
        stray = drawn.copy()
        for box, ignore in zip(boxes.xyxy, boxes.ignore, strict=True):
            x1, y1, x2, y2 = (box + np.array([-2, -2, 2, 2])).round().clip(min=0).astype(int)
            stray[y1:y2, x1:x2] = False
            inside = drawn[y1:y2, x1:x2]
            assert ignore or all(edge.any() for edge in (inside[:4], inside[-4:], inside[:, :4], inside[:, -4:]))
        assert not stray.any()


@pytest.mark.parametrize(("seed", "start"), [(0, 0), (2, 3600)])
def test_each_tool_comes_and_goes_within_eight_seconds(seed, start):
    scene = Scene(seed, SMALL)
    truth = [scene.render(time)[1] for time in start + np.arange(0, 8, 0.125)]
    present = np.array([np.isin(range(len(CLASSES)), boxes.objects.labels) for boxes in truth])
    absent = np.array([np.isin(range(BEAN), boxes.labels, invert=True) for boxes in truth])
    assert present.mean(axis=0).min() > 0.2
    assert absent.mean(axis=0).min() > 0.15
    assert absent.all(axis=1).any()
    assert any(boxes.ignore.any() for boxes in truth)


@pytest.mark.parametrize(("bean_pixels", "length"), [(None, 0.06 * 640), (15, 15)])
def test_beans_have_the_length_asked_for(bean_pixels, length):
    scene = Scene(3, beans=5, bean_pixels=bean_pixels)
    beans = [beans_at(scene, time) for time in range(8)]
    assert max(map(len, beans)) == 5
    longest = np.concatenate([boxes.sides.max(axis=1) for boxes in beans])
    assert 0.85 * length < np.median(longest) <= longest.max() < 1.1 * length


def test_a_bean_travels_without_jumping():
    scene = Scene(4, SMALL, beans=1)
    seen = [beans_at(scene, time) for time in np.arange(0, 8, 0.04)]
    corners = np.array([boxes.xyxy[0, :2] if len(boxes) else (np.nan, np.nan) for boxes in seen]) / SMALL.width
    assert np.nanmax(np.abs(np.diff(corners, axis=0))) < 0.04
    assert np.nanmax(np.abs(corners - np.nanmean(corners, axis=0))) > 0.08


def test_a_scene_needs_a_bean():
    with pytest.raises(ValueError, match="at least one bean"):
        Scene(0, beans=0)


def test_tips_are_in_view_when_their_boxes_are_and_lie_within_the_cameras_sway_of_them():
    scene = Scene(1)
    for time in np.arange(0, 7.5, 0.25):
        boxes = scene.render(time)[1].objects
        shown = [tip for tip in scene.tips(time) if tip.in_view]
        instruments = boxes[boxes.labels != CLASSES.index("bean")]
        assert [tip.tool for tip in shown] == [CLASSES[label] for label in instruments.labels]
        for tip, (x1, y1, x2, y2) in zip(shown, instruments.xyxy, strict=True):
            assert x1 - 40 < tip.place[0] < x2 + 40
            assert y1 - 40 < tip.place[1] < y2 + 40


def test_each_instrument_has_its_tip_in_or_beside_its_box_and_no_bean_has_one():
    scene = Scene(0, Size(320, 180))
    boxes = Boxes.join([scene.render(time, tips=True)[1].objects for time in np.arange(0, 7.5, 0.5)])
    tools, beans = boxes[boxes.labels < 3], boxes[boxes.labels == 3]
    tips = tools.keypoints[:, 0, :2]
    assert ((tools.xyxy[:, :2] - 3 <= tips) & (tips <= tools.xyxy[:, 2:] + 3)).all()
    assert np.hypot(*(tips - tools.xyxy[:, :2] - tools.sides / 2).T).min() > 12
    assert np.isnan(beans.keypoints[..., :2]).all()
    assert scene.render(3)[1].keypoints.shape[1] == 0
