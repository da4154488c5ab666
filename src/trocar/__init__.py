"""From surgical video to a real-time instrument detector. `Project` and `load_model` are the ways in."""

from importlib import import_module
from typing import TYPE_CHECKING

from trocar.core.errors import TrocarError
from trocar.core.offline import silence_telemetry

if TYPE_CHECKING:
    from trocar.api import Boxes, Project, Tracker, cluster, download_weights, load_model, watch

__all__ = ["Boxes", "Project", "Tracker", "TrocarError", "cluster", "download_weights", "load_model", "watch"]

silence_telemetry()


def __getattr__(name: str) -> object:
    """The API loads on first use, so that `trocar --help` need not wait for numpy and FFmpeg."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("trocar.api"), name)
