"""Settings that keep dependencies from reporting home. They hold for this process and its workers only."""

import os

_SWITCHES = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}


def silence_telemetry() -> None:
    """Call before importing any dependency: they read these settings on import."""
    os.environ.update(_SWITCHES)
