"""A person at a real browser. Every step waits for a state of the page, and none for a time."""

import re

import numpy as np
from playwright.sync_api import Page, expect
from studio.harness import FRAMES, SIZE, VIDEOS, truth

_STAGE_MARGIN = 10

RECORD_BOXES = """
const context = CanvasRenderingContext2D.prototype;
const { drawImage, strokeRect } = context;
context.drawImage = function (picture, ...place) {
  Object.assign(this.canvas, { place, outlines: [] });
  drawImage.call(this, picture, ...place);
};
context.strokeRect = function (...rectangle) {
  if (this.lineWidth !== 4) this.canvas.outlines?.push([...rectangle, this.getLineDash().length > 0]);
  strokeRect.apply(this, rectangle);
};
"""
"""Each canvas remembers where its picture was drawn, and the outlines on it."""

_DRAWN = """async (canvas) => {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return [canvas.place, canvas.outlines];
}"""
_BRIGHTEST = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
  .reduce((most, value, n) => (n % 4 === 3 ? most : Math.max(most, value)), 0)"""


def drawn_boxes(canvas) -> list[tuple[list[float], bool]]:
    """In the picture's pixels, each with whether it is dashed."""
    (left, top, width, _), outlines = canvas.evaluate(_DRAWN)
    scale = SIZE[0] / width
    return sorted(
        ([scale * value for value in (x - left, y - top, x + w - left, y + h - top)], dashed)
        for x, y, w, h, dashed in outlines
    )


class Person:
    def __init__(self, page: Page):
        self.page = page

    def press(self, *keys: str):
        for key in keys:
            self.page.keyboard.press(key)

    def see(self, text: str):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def click(self, button: str):
        self.page.get_by_role("button", name=button).first.click()

    def saved(self):
        expect(self.page.locator("main[inert]")).to_have_count(0)
        expect(self.page.locator("#saving")).to_have_text("Saved")

    def undo(self, key="Control+z"):
        self.press(key)
        self.saved()

    def redo(self):
        self.undo("Control+Shift+z")

    def hold(self, pattern: str):
        """Keep requests from being answered, until the function that this returns is called."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))
        return lambda: self.page.unroute(pattern)

    def brightest(self, selector=".stage canvas") -> int:
        return self.page.locator(selector).first.evaluate(_BRIGHTEST)

    def frame(self) -> tuple[str, int]:
        """The one that is open for editing, once it has been seen."""
        self.page.locator("main:not([inert]) aside[aria-busy=false] .state").wait_for()
        title = self.page.locator(".title").text_content()
        return re.match("|".join(VIDEOS), title)[0], int(re.search(r"frame (\d+)", title)[1])

    def state(self):
        return self.page.locator(".state")

    def boxes(self):
        return self.page.locator(".box-row")

    def drag(self, x1, y1, x2, y2):
        """In the picture's pixels."""
        room = self.page.locator(".stage canvas").last.bounding_box()
        sides = np.array([room["width"], room["height"]])
        scale = ((sides - 2 * _STAGE_MARGIN) / SIZE).min()
        origin = (room["x"], room["y"]) + (sides - scale * np.array(SIZE)) / 2
        self._drag(origin + scale * np.array([x1, y1]), origin + scale * np.array([x2, y2]))

    def box_truly(self) -> tuple[str, int]:
        key = self.frame()
        self.drag(*truth(*key))
        self.press("Enter")
        return key

    def seek(self, frame: int):
        self.page.get_by_label("Position").fill(str(frame))
        self.arrive(frame)

    def arrive(self, frame: int):
        there = f"Math.round(parseFloat(document.querySelector('.playhead')?.style.left) * {FRAMES / 100}) === {frame}"
        self.page.wait_for_function(f"() => {there}")

    def play_to_the_end(self):
        self.page.locator(".timeline").wait_for()
        self.press("ArrowUp", "ArrowUp", "ArrowUp", " ")
        self.arrive(FRAMES - 1)
        expect(self.page.locator(".play")).to_have_text("Play")
        self.saved()

    def intervals(self, lane: int, kind="present") -> list[tuple[int, int]]:
        """The frames that the marks on a lane cover, while the timeline shows the whole video."""
        marks = self.page.locator(".track").nth(lane).locator(f".mark.{kind}")
        shares = marks.evaluate_all("marks => marks.map(({ style }) => [style.left, style.width].map(parseFloat))")
        return sorted((round(left * FRAMES / 100), round((left + width) * FRAMES / 100)) for left, width in shares)

    def drag_lane(self, lane: int, start: float, stop: float):
        """From one frame's beginning to another's. With no distance, it is a click."""
        track = self.page.locator(".track").nth(lane).bounding_box()
        y = track["y"] + track["height"] / 2
        self._drag(*((track["x"] + track["width"] * frame / FRAMES, y) for frame in (start, stop)))

    def _drag(self, start, stop):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*stop, steps=2)
        self.page.mouse.up()
