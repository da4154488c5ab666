"""The whole loop with the real teacher, on pictures and schedules small enough for a test."""

import hashlib
import http.server
import multiprocessing
import re
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.harness import labels_of, truth, wait_until

from trocar.core.boxes import box_iou
from trocar.models.backbones import weights_file
from trocar.project.refits import learning_curve
from trocar.project.store import Store
from trocar.training.config import QUICK
from trocar.workflows.annotation.assistant import FRAMES_PER_REFIT


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the weights' host on loopback, and an empty cache. It refuses until it `is_up`."""
    weights = weights_file(QUICK.teacher.backbone).read_bytes()
    state = SimpleNamespace(is_up=False, cache=tmp_path / "hub")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if state.is_up else 403)
            self.send_header("Content-Length", len(weights))
            self.send_header("ETag", hashlib.sha256(weights).hexdigest())
            self.send_header("X-Repo-Commit", next(iter(re.findall("[0-9a-f]{40}", self.path)), "0" * 40))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(state.cache))
        for name in ("TROCAR_WEIGHTS", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield state
        server.shutdown()


def is_scored(project):
    with Store(project.folder).reading() as db:
        return bool(learning_curve(db))


def test_from_a_few_boxes_to_proposals_verdicts_review_and_a_score(project, serve, visit):
    url = serve("--size=96", "--steps=250").url
    person = visit(f"{url}#box/held-out")
    page = person.page
    for _ in range(FRAMES_PER_REFIT):
        person.box_truly()
    person.saved()
    page.reload()
    person.see("No model yet")  # held-out boxes teach it nothing
    page.goto(f"{url}#box")
    expect(page.locator(".switch [aria-current]")).to_have_text("Training")
    for _ in range(FRAMES_PER_REFIT):
        person.box_truly()

    # The refit proposes a box, which is a label only once it is accepted. So young a head may miss a frame.
    wait_until(lambda: is_scored(project))  # by then it has predicted the queue
    wait_until(lambda: (person.frame() and person.boxes().count()) or person.press("ArrowDown"))
    person.see("proposed")
    video, frame = person.frame()
    assert frame not in labels_of(project, video).boxes
    person.press("Enter")
    person.saved()
    accepted = labels_of(project, video).boxes[frame]
    assert box_iou(accepted.xyxy, np.array([truth(video, frame)])).max() > 0.3
    assert (accepted.scores == 1).all()

    page.goto(f"{url}#box/held-out")
    person.see("held out for scoring")
    expect(person.boxes()).to_have_count(0)

    # Verify: one crop is wrong, and the rest are right.
    person.press("v")
    crops = page.locator(".crop")
    crops.first.click()
    expect(page.locator(".crops")).to_have_attribute("aria-busy", "false")
    shown = crops.count()
    person.press("Enter")
    person.saved()
    labels = [labels_of(project, name) for name in ("one", "two")]
    assert sum(len(boxes) for each in labels for boxes in each.rejected.values()) == 1
    assert sum(len(boxes) for each in labels for boxes in each.confirmed.values()) == shown - 1

    # Review: tags that deny the square make a doubtful moment, and its correction joins the training set.
    page.goto(f"{url}#tag/one")
    person.play_to_the_end()
    person.press("r")
    expect(page.get_by_label("Video").locator("option")).to_have_text(["one", "two"])
    person.frame()
    person.press("ArrowUp", "ArrowUp", " ")
    expect(page.locator(".title")).to_contain_text("frame 99")
    wait_until(lambda: "disagrees with the tags" in page.locator(".caption").text_content() or person.press("k"))
    _, frame = person.frame()
    person.press("n")
    person.see("joins the training set")
    person.saved()
    assert len(labels_of(project, "one").boxes[frame]) == 0

    person.press("o")
    expect(page.locator(".curve circle").first).to_have_text(re.compile(r"[1-9][\d.]+% after [\d.]+ minutes"))


def test_training_can_be_stopped_and_started_again(project, url, visit):
    person = visit(url)
    page = person.page
    person.box_truly()
    person.press("e")
    for _ in range(2):
        page.get_by_role("button", name="Train", exact=True).click()
        page.get_by_role("button", name="Stop").wait_for()
        [training] = multiprocessing.active_children()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("progress")).to_be_hidden()
        wait_until(lambda: not training.is_alive())  # noqa: B023
        expect(page.locator(".task .problem")).to_be_empty()
    assert not project.status().models


def test_results_trains_a_model_says_why_it_has_no_score_scores_it_analyses_with_it_and_plays_it(
    project, studio, visit
):
    project.hold_out("two")  # a smaller pool trains sooner
    studio.stop()
    person = visit(studio.start(size=64, steps=2).url)
    page = person.page
    person.box_truly()
    person.press("e")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("progress")).to_be_visible()
    person.see("No score yet. Scoring needs labels on held-out frames")
    person.see("Tag held-out clips")
    person.click("Box held-out frames")
    person.see("held out for scoring")
    person.box_truly()
    person.press("e")
    person.click("Score it")
    expect(page.locator(".model p").first).to_contain_text(re.compile(r"\d%How well it finds and names instruments"))
    with page.context.expect_page() as report:
        page.get_by_role("link", name="Report").click()
    expect(report.value.get_by_role("heading", level=1)).to_contain_text("Model 1")
    assert report.value.evaluate("document.styleSheets.length")
    report.value.close()
    person.click("Analyse")
    with page.context.expect_page() as report:
        page.get_by_role("link", name="Analysis report").click()
    expect(report.value.locator("body")).to_contain_text("held")
    report.value.close()
    with page.expect_download() as table:
        page.get_by_role("link", name="operations.csv").click()
    assert table.value.path().read_text(encoding="utf-8-sig").count("\n") == 4
    page.get_by_role("link", name="Watch it").click()
    expect(page.get_by_label("Video")).to_have_value("two")
    person.play_to_the_end()


def test_the_first_download_of_the_weights_fails_plainly_and_then_succeeds(project, serve, visit, hub):
    person = visit(serve("--size=64", "--steps=2").url)
    person.see("Model stopped")
    person.press("o")
    person.see("could not be downloaded")
    hub.is_up = True
    person.press("b")
    for _ in range(FRAMES_PER_REFIT):
        person.box_truly()
    person.see("Model ready")
    assert [*hub.cache.rglob("model.safetensors")]
