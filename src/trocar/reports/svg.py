"""A drawing of plain shapes whose text stays text, so that it can be searched, and edited for a paper."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

WIDTH = 680
"""At this many pixels a drawing fills a printed page's width."""
LINE = 16
"""The height of a line of text."""
ACCENT, INK, MUTED, RULE, PAPER = "#0b7a75", "#14232b", "#5d6d76", "#e2e8eb", "#f5f7f8"  # as in report.css

_LETTER_WIDTH = 6.6


class Drawing:
    def __init__(self, title: str, width: int = WIDTH) -> None:
        style = {"font-family": "system-ui, Helvetica, Arial, sans-serif", "font-size": "12", "role": "img"}
        self._root = Element("svg", style | {"aria-label": _printable(title)})
        self.width, self.height = width, 0.0

    def box(self, x: float, y: float, width: float, height: float, fill: str, hint: str = "", **more: object) -> None:
        self._add("rect", hint, x=x, y=y, width=width, height=height, fill=fill, **more)

    def line(self, points: Iterable[Iterable[float]], stroke: str, **more: object) -> None:
        self._add("polyline", "", points=_listed(points), stroke=stroke, fill="none", stroke_linejoin="round", **more)

    def area(self, points: Iterable[Iterable[float]], fill: str, **more: object) -> None:
        self._add("polygon", "", points=_listed(points), fill=fill, **more)

    def dot(self, x: float, y: float, radius: float, fill: str, **more: object) -> None:
        self._add("circle", "", cx=x, cy=y, r=radius, fill=fill, **more)

    def text(self, x: float, y: float, text: str, room: float = WIDTH, fill: str = INK, **more: object) -> float:
        """Returns about how wide it is. What does not fit the `room` is cut from its middle, and shown on hovering."""
        most = int(room / _LETTER_WIDTH)
        shown = text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
        self._add("text", "" if shown == text else text, x=x, y=y + 12, fill=fill, **more).text = _printable(shown)
        return text_width(shown)

    def inline(self) -> str:
        """For an HTML page."""
        return self._markup({})

    def file(self) -> str:
        size = {"width": str(self.width), "height": f"{self.height:g}"}
        return self._markup({"xmlns": "http://www.w3.org/2000/svg"} | size)

    def _markup(self, attributes: dict[str, str]) -> str:
        root = Element("svg", self._root.attrib | attributes | {"viewBox": f"0 0 {self.width} {self.height:g}"})
        root.extend(self._root)
        return tostring(root, "unicode")

    def _add(self, tag: str, hint: str = "", **attributes: object) -> Element:
        spelt = {
            name.replace("_", "-"): f"{value:.5g}" if isinstance(value, float) else str(value)
            for name, value in attributes.items()
        }
        shape = SubElement(self._root, tag, spelt)
        if hint:
            SubElement(shape, "title").text = _printable(hint)
        return shape


def text_width(text: str) -> float:
    return len(text) * _LETTER_WIDTH


def _listed(points: Iterable[Iterable[float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
