"""The user's choice of device. It lies in the environment, so that the processes that Trocar starts follow it too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from trocar.core.errors import TrocarError

DeviceName = Literal["auto", "cpu", "cuda", "mps"]

_VARIABLE = "TROCAR_DEVICE"


def wanted_device() -> str:
    if (name := os.environ.get(_VARIABLE) or "auto") not in get_args(DeviceName):
        raise TrocarError(f"There is no device called {name}. Choose from {', '.join(get_args(DeviceName))}.")
    return name


@contextmanager
def device(name: DeviceName) -> Iterator[None]:
    """Within this block, models are trained and opened on that device."""
    before, os.environ[_VARIABLE] = os.environ.get(_VARIABLE, ""), name
    try:
        wanted_device()
        yield
    finally:
        os.environ[_VARIABLE] = before
