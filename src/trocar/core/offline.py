"""Settings that keep dependencies from reporting home. They hold for this process and its workers only."""

import os
import sys

_SWITCHES = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",  # the hub's downloader, to which older hubs do not pass their own setting on
    "ORT_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def silence_telemetry() -> None:
    """Call before importing any dependency: they read these settings on import, and never again."""
    os.environ.update(_SWITCHES)
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if hub := sys.modules.get("huggingface_hub.constants"):
        vars(hub)["HF_HUB_DISABLE_TELEMETRY"] = True
    # OpenVINO has no such setting, but uses a stub where this module cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
