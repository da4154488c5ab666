"""How quickly the studio answers on a one-hour video, measured in a real browser with the real teacher.

    python benchmarks/studio.py [FOLDER]

It needs the `dev` extra, and Chromium on PATH or in TROCAR_TEST_BROWSER. The video is a synthetic clip, repeated.
A FOLDER keeps it for the next run. `browse.py` times Browse.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from footage import CLIP_FRAMES, SIZE, film
from playwright.sync_api import Page, sync_playwright

from trocar import Project
from trocar.core.boxes import Boxes
from trocar.demo.scene import CLASSES
from trocar.project.guides import Guide, write_guide
from trocar.project.labels import merge_classes
from trocar.project.store import Store
from trocar.workflows.annotation.assistant import FRAMES_PER_REFIT

REFITS = 3
"""At least. The first starts from nothing, and is reported apart."""
SAVES = 60
"""At least, both idle and during a refit."""
SECONDS_A_FRAME = 1.0
"""Far quicker than a person boxes."""
PLAY_SECONDS = 10

# Times each save, and each step from a key to the paint of the next frame, with whether a refit was running.
PROBE = """
localStorage.setItem("person", JSON.stringify({ name: "benchmark" }));
window.samples = [];
const note = (kind, since) =>
  samples.push([kind, document.querySelector("#model").textContent === "Model learning", performance.now() - since]);
const plainFetch = fetch;
window.fetch = async (address, options) => {
  const since = performance.now();
  const response = await plainFetch(address, options);
  if (address === "/api/edits?") note("save", since);
  return response;
};
addEventListener("keydown", ({ key, timeStamp }) => {
  const title = () => document.querySelector(".title").textContent;
  const before = title();
  const painted = () => setTimeout(() => note("next_frame", timeStamp));  // a task runs only after the frame is drawn
  const check = () => (title() && title() !== before ? painted() : requestAnimationFrame(check));
  if (key === "Enter" || key === "s") requestAnimationFrame(check);
}, true);
"""

COUNT_PICTURES = """(seconds) => new Promise((resolve) => {
  let shown = 0;
  new MutationObserver(() => shown++).observe(document.querySelector(".title"), { childList: true });
  setTimeout(() => resolve(shown / seconds), 1000 * seconds);
})"""


@contextmanager
def annotate(folder: Path, *options: str) -> Iterator[str]:
    command = [sys.executable, "-m", "trocar", "-p", str(folder), "annotate", *options]
    with subprocess.Popen([*command, "--no-browser", "--port=0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def box_frame(page: Page, truth: list[Boxes]) -> None:
    """Replace the proposals with the scene's own boxes, and accept."""
    page.wait_for_timeout(1000 * SECONDS_A_FRAME)
    frame = int(re.search(r"frame (\d+)", page.locator(".title").text_content())[1])
    for _ in range(page.locator(".box-row").count()):
        page.keyboard.press("Tab")
        page.keyboard.press("Delete")
    room = page.locator(".stage canvas").bounding_box()
    sides = np.array([room["width"], room["height"]])
    scale = ((sides - 20) / SIZE).min()
    origin = (room["x"], room["y"]) + (sides - scale * np.array(SIZE)) / 2
    boxes = truth[frame % CLIP_FRAMES]
    for xyxy, label in zip(boxes.xyxy, boxes.labels, strict=True):
        page.keyboard.press(str(label + 1))
        page.keyboard.down("Shift")  # so that it draws, also from another box's edge
        page.mouse.move(*(origin + scale * xyxy[:2]))
        page.mouse.down()
        page.mouse.move(*(origin + scale * xyxy[2:]))
        page.mouse.up()
        page.keyboard.up("Shift")
    page.keyboard.press("Enter" if len(boxes) else "n")


def seconds_to_proposals(page: Page, refit: int) -> float:
    """Until the page has heard of a prediction from the new head. Meanwhile, save drafts and move on."""
    state = "import('/static/session.js').then(({ session }) => [session.model.refits, session.news])"
    start, news = time.monotonic(), None
    while True:
        refits, latest = page.evaluate(state)
        if refits >= refit and news not in (None, latest):
            return time.monotonic() - start
        news = latest
        draft_frame(page)


def draft_frame(page: Page) -> None:
    """Save the moment that a frame shows, while the next ones are being fetched, and again in moving on."""
    page.keyboard.press("d")
    page.wait_for_timeout(1000 * SECONDS_A_FRAME)
    page.keyboard.press("s")
    page.locator("aside[aria-busy=false]").wait_for()


def saves(page: Page, refitting: bool) -> int:
    return sum(sample[:2] == ["save", refitting] for sample in page.evaluate("samples"))


def latencies(page: Page) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for kind, refitting, milliseconds in page.evaluate("samples"):
        groups[f"{kind}_ms" + "_during_refit" * refitting].append(milliseconds)
    return {
        name: {"median": round(np.median(times), 1), "p95": round(np.percentile(times, 95), 1), "samples": len(times)}
        for name, times in sorted(groups.items())
    }


def measure(page: Page, folder: Path, truth: list[Boxes]) -> dict[str, object]:
    start = time.monotonic()
    with annotate(folder) as url:
        page.goto(url)
        page.wait_for_function("() => document.querySelector('.state')")
        first_picture, waits = time.monotonic() - start, []
        page.get_by_text("No model yet").wait_for()
        while len(waits) < REFITS or saves(page, refitting=True) < SAVES:
            for _ in range(FRAMES_PER_REFIT):
                box_frame(page, truth)
            waits.append(round(seconds_to_proposals(page, len(waits) + 1), 1))
        while saves(page, refitting=False) < SAVES:
            draft_frame(page)
        figures = latencies(page)
        page.keyboard.press("r")
        page.locator(".timeline").wait_for()
        page.locator(".state").wait_for()
        page.keyboard.press(" ")
        page.wait_for_timeout(1000)
        fps = page.evaluate(COUNT_PICTURES, PLAY_SECONDS)
    return {
        "first_picture_s": round(first_picture, 2),
        **figures,
        "first_proposals_s": waits[0],
        "new_proposals_s": waits[1:],
        "review_fps": fps,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        video, truth = film(Path(sys.argv[1]) if sys.argv[1:] else folder, minutes=60)
        project = Project(folder)
        project.add(video)
        project.select(frames=300)
        with Store(folder).writing() as db:
            merge_classes(db, CLASSES)
            write_guide(db, 1, Guide())  # as the first run leaves it
        path = os.environ.get("TROCAR_TEST_BROWSER") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=path).new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.add_init_script(PROBE)
        facts = {"video_frames": project.status().videos[0].frames, "video_size": str(SIZE), "cpus": os.cpu_count()}
        print(json.dumps(facts | measure(page, folder, truth), indent=2))


if __name__ == "__main__":
    main()
