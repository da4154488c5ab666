import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from trocar.core.arrays import Size
from trocar.core.labels import resolve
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

    def read_file(name, content, **options):
        [label_set] = read_labels([write(name, content)], **options)
        return label_set

    return read_file


@pytest.fixture
def timeline():
    """A video of 100×50 pictures with these frames, at a steady rate unless `times` says otherwise."""

    def make(frames=250, fps=25, kind="video", times=None):
        numbers = np.arange(frames) if isinstance(frames, int) else np.array(frames)
        clock = numbers / fps if times is None else np.array(times)
        return SimpleNamespace(frames=numbers, times=clock, fps=fps, kind=kind, size=lambda frame=None: Size(100, 50))

    return make


@pytest.fixture
def placed(timeline):
    """Resolve a set as if every video that it names had the same timeline."""
    return lambda labels, *args, **kwargs: resolve(labels, lambda _: timeline(*args, **kwargs))


@pytest.fixture
def picture(tmp_path):
    """Save pixels, by default 100×50 black ones, below the temporary folder."""

    def save(name, pixels=None, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((50, 100), np.uint8) if pixels is None else pixels).save(path, **options)
        return path

    return save
