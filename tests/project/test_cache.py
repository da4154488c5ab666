import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from trocar import TrocarError
from trocar.project.cache import CAP_VARIABLE, CachedArray

ARRAY = np.zeros(10_000, np.float16)
USER = """
import sys, pathlib
from trocar.project.cache import CachedArray
cached = CachedArray.at(pathlib.Path(sys.argv[1]), "kind", 64 * "a", 0)
print(cached.exists(), flush=True)
input()
"""


@pytest.fixture(autouse=True)
def _room_for_three(monkeypatch):
    monkeypatch.setenv(CAP_VARIABLE, str(3.5 * ARRAY.nbytes / 1e9))


@pytest.fixture
def at(tmp_path):
    return lambda frame: CachedArray.at(tmp_path, "kind", 64 * "a", frame)


def stored(at):
    return [frame for frame in range(10) if at(frame).file.exists()]


def fill(at, frames):
    """As if long ago, since a file system's clock may not tick between two saves."""
    for frame in frames:
        at(frame).save(ARRAY)
        os.utime(at(frame).file, (frame, frame))


def test_what_was_used_longest_ago_goes_first(at):
    fill(at, range(3))
    assert at(0).exists()
    fill(at, [3, 4])
    assert stored(at) == [0, 3, 4]


def test_a_pool_that_is_larger_than_the_cap_stays_while_it_is_in_use(at):
    fill(at, [9])
    pool = [at(frame) for frame in range(6)]
    for cached in pool:
        cached.save(ARRAY)
    assert stored(at) == [*range(6)]
    assert np.array_equal(pickle.loads(pickle.dumps(pool[0])).load(), ARRAY)
    del pool, cached
    for frame in range(6):
        os.utime(at(frame).file, (frame, frame))
    fill(at, [6])
    assert stored(at) == [4, 5, 6]


def test_what_another_process_uses_stays_until_that_process_is_gone(at, tmp_path, monkeypatch):
    fill(at, range(2))
    monkeypatch.setenv(CAP_VARIABLE, "0")
    with subprocess.Popen(
        [sys.executable, "-c", USER, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as user:
        assert user.stdout.readline().strip() == b"True"
        fill(at, [2])
        assert stored(at) == [0, 2]
        user.kill()
    fill(at, [3])
    assert stored(at) == [3]
    assert not [*(tmp_path / "cache" / ".in-use").iterdir()]


@pytest.mark.parametrize("cap", ["ten", "-1", "nan"])
def test_a_cap_that_is_no_size_is_refused(at, monkeypatch, cap):
    monkeypatch.setenv(CAP_VARIABLE, cap)
    with pytest.raises(TrocarError, match=f"{CAP_VARIABLE} is {cap}"):
        at(0).save(ARRAY)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:500] + bytes(100) + content[600:],
    ],
    ids=["empty", "truncated", "zeroed", "zeroed in the middle"],
)
def test_a_damaged_array_is_computed_again(at, damage):
    at(0).save(ARRAY + 1)
    at(0).file.write_bytes(damage(at(0).file.read_bytes()))
    os.utime(at(0).file, (1, 1))
    assert not at(0).exists()
    at(0).save(ARRAY + 1)
    assert at(0).exists()
    assert np.array_equal(at(0).load(), ARRAY + 1)


def test_a_users_arrays_are_never_evicted_and_a_killed_save_is(at):
    at(0).file.parent.mkdir(parents=True)
    mine, partial = at(0).file.with_name("embeddings.npy"), at(0).file.with_name(".trocar-partial-0.npy")
    for file in (mine, partial):
        np.save(file, ARRAY)
        os.utime(file, (0, 0))
    fill(at, range(6))
    assert mine.exists()
    assert not partial.exists()
