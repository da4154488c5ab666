"""Reports on A4, with fifteen classes of long names."""

import shutil
from itertools import product

import clips
import pytest
from playwright.sync_api import sync_playwright
from project.projects import BOX, coco, write

import trocar
from trocar.metrics.trials import Trial
from trocar.reports.study import write_study

CLASSES = [f"monopolar_curved_scissors_left_{number:02d}" for number in range(15)]
A4_WIDTH = round((210 - 2 * 12) / 25.4 * 96)  # CSS pixels within the margins
FLAWS = """() => {
  const flaws = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode, range = document.createRange(), text = node.data.trim();
    range.selectNode(node);
    const cell = node.parentElement.closest("th, td, .card, body").getBoundingClientRect();
    if (!text || node.parentElement.matches("svg title")) continue;  // which is a tooltip
    if (parseFloat(getComputedStyle(node.parentElement).fontSize) < 12) flaws.push(`small: ${text}`);
    if (!node.parentElement.checkVisibility()) flaws.push(`hidden: ${text}`);
    if (range.getBoundingClientRect().right > Math.min(cell.right, innerWidth) + 1) flaws.push(`cut: ${text}`);
  }
  for (const plot of document.querySelectorAll(":is(.curves, .plots, .panels) img[src^='data:image/svg']"))
    if (plot.width < plot.naturalWidth) flaws.push(`shrunk: ${plot.alt}`);
  for (const drawing of document.querySelectorAll("svg[role=img]"))
    if (drawing.clientWidth < drawing.viewBox.baseVal.width) flaws.push(`shrunk: ${drawing.ariaLabel}`);
  return flaws;
}"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("printing")
    project, name = trocar.Project(folder / "project"), "laparoscopic_cholecystectomy_2024"
    project.add(clips.write_clip(folder / f"{name}.mp4", 400, 1), test=True)
    pictures = {f"{name}_{n:06d}.jpg": [(CLASSES[n % 15], BOX)] * (1 + (n == 0)) for n in range(0, 400, 2)}
    project.import_labels(coco(folder / "truth.json", pictures, CLASSES))
    swapped = coco(folder / "found.json", pictures, CLASSES)
    text = (
        swapped.read_text().replace('"bbox"', '"score": 0.9, "bbox"').replace('"category_id": 3,', '"category_id": 4,')
    )
    found = write(swapped, text)
    rows = [f"{name}.mp4,{n},{CLASSES[n // 27]},0.9,{n % 27},4,{n % 27 + 9},14,{n // 27 + 1}\n" for n in range(400)]
    tracks = write(folder / "tracks.csv", "".join(["source,frame,class,score,x1,y1,x2,y2,track\n", *rows]))
    trials = [
        Trial(
            "uncertainty", f"{100 * n} frames", CLASSES[recipe], name, seed, 1, 1, 1, 1000.5, 0.5, 0.5, 0.5, 0.5, {}, []
        )
        for n, recipe, seed in product(range(1, 10), range(3), range(2))
    ]
    return {
        "study": write_study(folder / "study", "A study", trials),
        "evaluation": project.evaluate(predictions=found, pictures=True).report,
        "labels": project.describe().report,
        "comparison": project.compare(found, found).report,
        "audit": project.audit(test=True).report,
        "analysis": project.analyze(tracks=tracks).report,
    }


@pytest.fixture(scope="module")
def paper():
    with sync_playwright() as playwright:
        browsers = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
        browser = playwright.chromium.launch(executable_path=next(browsers, None))
        page = browser.new_page(viewport={"width": A4_WIDTH, "height": 1000})
        page.emulate_media(media="print")
        yield page
        browser.close()


@pytest.mark.parametrize("kind", ["evaluation", "study", "labels", "comparison", "audit", "analysis"])
def test_a_report_prints_whole_and_dated_at_nine_points_or_more(reports, paper, kind):
    paper.goto(reports[kind].as_uri())
    assert paper.evaluate(FLAWS) == []
    assert paper.locator("header time").inner_text().count("-") == 2
