import re

import numpy as np
import pytest
from defusedxml import ElementTree
from pages import Page

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.metrics.scores import ScoredFrame, score
from trocar.reports.evaluation import Context, render

CLASSES = ("grasper", "hook", "bag")
A, B = [0, 0, 10, 10], [20, 0, 30, 10]
PLAIN = Context("model 3", {"Recipe": "teacher"}, [])


def scored(operations=("op1",), classes=CLASSES, minutes=1):
    """Every grasper is found. The first operation's hooks are taken for graspers, and there is no bag."""
    frames = [
        ScoredFrame(
            FrameId(name, minute),
            name,
            60.0 * minute,
            Boxes.of([A, B], [0, 1]),
            np.ones(3, bool),
            Boxes.of([A, B], [0, n > 0], [0.9, 0.6]),
        )
        for n, name in enumerate(operations)
        for minute in range(minutes)
    ]
    return score(frames, classes, 0.35, resamples=50)


@pytest.fixture(scope="module")
def scores():
    return scored([f"op{n}" for n in range(1, 6)])


@pytest.fixture(scope="module")
def page(scores):
    return Page(render(scores, PLAIN))


def test_headlines_come_with_their_interval_and_protocol(page, scores):
    low, high = scores.intervals["map50"]
    assert f"mAP50 90.1 % 95% interval {100 * low:.1f} – {100 * high:.1f} COCO protocol, IoU 0.50" in page.text
    assert "Score ≥ 0.35" in page.text
    assert "50 bootstrap resamples of 5 whole operations" in page.text
    assert "Recipe teacher" in page.text


@pytest.mark.parametrize(
    "row",
    [
        "grasper 5 100.0 100.0 – 100.0 100.0 83.3 100.0 5 1 0",
        "bag 0 not measured – – – – 0 0 0",
        "op1 1 2 50.0 50.0 50.0 1 1 1",
        "hook 1 4 0 0",
    ],
)
def test_tables(page, row):
    assert row.split() in page.rows


def test_each_measured_class_has_a_curve_whose_area_is_its_ap50(page, scores):
    def shaded_share(svg):
        *grid, _ = (
            np.array([point.split(",") for point in each.get("points").split()], float)
            for each in ElementTree.fromstring(svg).iterfind("*[@points]")
        )
        x, y = grid.pop().T
        return abs(np.trapezoid(y - y[0], x)) / np.ptp(np.vstack(grid), axis=0).prod()

    expected = [scores.per_class[name].ap50 for name in ("grasper", "hook")]
    assert [*map(shaded_share, page.images("image/svg+xml"))] == pytest.approx(expected, abs=0.01)


def test_the_page_loads_and_runs_nothing(page):
    policies = [attrs["content"] for _, attrs in page.elements if attrs.get("http-equiv") == "Content-Security-Policy"]
    assert policies[0].startswith("default-src 'none';")
    assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in page.elements}
    assert all(attrs["src"].startswith("data:") for _, attrs in page.elements if "src" in attrs)
    assert not re.search(r"url\(|@import", page.text)


def test_caveats_come_before_the_scores_and_pictures_only_on_request(page, scores):
    asked = Page(render(scores, Context("m", {}, ["Optimistic."], [("op1 frame 0", b"\xff\xd8 picture")])))
    assert asked.text.index("Optimistic.") < asked.text.index("Share it only") < asked.text.index("mAP50")
    assert asked.images("image/jpeg") == [b"\xff\xd8 picture"]
    assert "op1 frame 0" in asked.text
    assert page.images("image/jpeg") == []
    assert "Read this first" not in page.text


def test_names_stay_text():
    names = ('"><blink>', r"$\x$ _tip", "钳子")
    markup = names[0]
    page = Page(render(scored([markup], names), Context(markup, {markup: markup}, [markup], [(markup, b"")])))
    assert "blink" not in {tag for tag, _ in page.elements}
    assert all(name in page.text for name in names)


@pytest.mark.parametrize(
    ("minutes", "statement"),
    [(0, "mAP50 not measured"), (1, "No intervals were computed"), (6, "6 blocks of 60 seconds")],
)
def test_the_limits_of_a_small_test_set_are_stated(minutes, statement):
    assert statement in Page(render(scored(minutes=minutes), PLAIN)).text


def test_equal_scores_give_equal_files(scores):
    assert render(scores, PLAIN) == render(scores, PLAIN)
