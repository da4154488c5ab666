"""XML files, parsed without ever expanding an entity."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring

from defusedxml import ElementTree

from trocar.core.errors import LabelError
from trocar.formats.files import read_bytes, write_text

DEEPEST = 100


class _Builder(TreeBuilder):
    """Each element keeps its line, for messages, and has its tag in lower case."""

    def __init__(self) -> None:
        super().__init__()
        self.parser = ElementTree.XMLParser(target=self)
        self.depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> Element:
        self.depth += 1
        if self.depth > DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} deep")
        return super().start(tag.lower(), {**attributes, "line": str(self.parser.parser.CurrentLineNumber)})

    def end(self, tag: str) -> Element:
        self.depth -= 1
        return super().end(tag.lower())


def parse(path: Path) -> Element:
    parser = _Builder().parser
    try:
        parser.feed(read_bytes(path))
        root: Element = parser.close()
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # also an odd encoding, or an entity
        raise LabelError(f"{path} is not readable XML ({error}). Export it again, or remove it.") from error
    return root


def root_tag(path: Path, head: str) -> str | None:
    """The tag of the root, if a file that begins so is XML."""
    is_xml = path.suffix.lower() == ".xml"
    if not is_xml and not head.lstrip().startswith("<"):
        return None
    if root := re.search(r"<([\w:.-]+)[\s/>]", re.sub(r"<!--.*?(-->|$)", "", head, flags=re.DOTALL)):
        return root[1].lower()
    return parse(path).tag if is_xml else None  # one that ends before its root may have been a label file


def text_of(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()


def line_of(path: Path, element: Element) -> str:
    return f"{path}, line {element.get('line')}"


def add(parent: Element, tag: str, /, **children: object) -> Element:
    """Append an element whose children each hold one value."""
    return fill(SubElement(parent, tag), **children)


def fill(element: Element, **children: object) -> Element:
    for tag, value in children.items():
        SubElement(element, tag).text = str(value)
    return element


def write(path: Path, root: Element) -> None:
    indent(root)
    # Character references keep it ASCII, for the many tools that open XML in the system's encoding.
    text = tostring(root, "us-ascii").decode()
    write_text(path, re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", text) + "\n")  # XML has no way to write these
