"""Reading an HTML report in a test."""

import base64
import re
from html.parser import HTMLParser


class Page(HTMLParser):
    """What a reader sees, and the elements that show it."""

    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.feed(html)
        self.rows = [re.sub(r"<.*?>", " ", row, flags=re.S).split() for row in re.findall(r"<tr.*?</tr>", html, re.S)]
        self.text = " ".join(self.text.split())

    text = ""

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += f" {data}"

    def images(self, media_type):
        sources = (attrs["src"].split(",") for tag, attrs in self.elements if tag == "img")
        return [base64.b64decode(content) for kind, content in sources if kind == f"data:{media_type};base64"]
