import json

import pytest

from trocar.formats.reading import read_labels


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or JSON below a temporary folder."""

    def write_file(name, content=b""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read(write):
    """Write one label file and read it back."""

    def read_file(name, content):
        [label_set] = read_labels([write(name, content)])
        return label_set

    return read_file
