import numpy as np
import pytest

from trocar.training.pool import discredited


def table(lanes):
    """One word a class, one letter a frame: 1 present, 0 absent, and a dot unknown."""
    return np.array([[".01".index(letter) - 1 for letter in lane] for lane in lanes.split()], np.int8).T


@pytest.mark.parametrize(
    ("given", "boxed", "doubted"),
    [
        pytest.param("0111100", "..1...0", ".......", id="boxes that agree"),
        pytest.param("0111100", "..0....", ".x.xx..", id="an interval that should not be"),
        pytest.param("1111111", "0..1...", ".xx....", id="as far as the next boxes"),
        pytest.param("1.1.1.0", "0......", "..x.x..", id="across untagged frames"),
        pytest.param("11.1111", "..0....", ".......", id="no tag to check"),
        pytest.param(
            "0011100 0000000 1111111",
            "...0... ...1... ...1...",
            "..x.x.. ..x.x.. .......",
            id="one tool taken for another",
        ),
    ],
)
def test_doubt_reaches_as_far_as_the_mistake_may(given, boxed, doubted):
    found = discredited(table(given), table(boxed))
    assert " ".join("".join(".x"[flag] for flag in lane) for lane in found.T.tolist()) == doubted
