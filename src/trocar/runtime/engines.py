"""The libraries that run an exported network."""

import os
from pathlib import Path

import onnxruntime

from trocar.core.errors import ModelError

_MOST_THREADS = 8  # one small picture cannot keep more busy


def thread_count() -> int:
    """As many as the cores that this process may use, and no more than OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS)


def onnx_session(file: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle threads would starve the decoder
    try:
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise ModelError(f"{file} is missing or damaged. Restore it, or train again.") from error
