"""Settings that keep dependencies from reporting home. They hold for this process and its workers only."""

import os
import sys

_SWITCHES = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "RAY_USAGE_STATS_ENABLED": "0"}


def silence_telemetry() -> None:
    """Call before importing any dependency: they read these settings on import."""
    os.environ.update(_SWITCHES)
    if onnxruntime := sys.modules.get("onnxruntime"):  # it has started already, and will not read the setting again
        onnxruntime.disable_telemetry_events()
    # OpenVINO has no such setting, but uses a stub where this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
