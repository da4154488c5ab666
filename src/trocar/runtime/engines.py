"""The libraries that run an exported network."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
import onnxruntime

from trocar.core.arrays import Floats, Picture
from trocar.core.devices import wanted_device
from trocar.core.errors import ModelError

type Graph = Path | bytes
"""A file, or the content of one."""

_MOST_THREADS = 8  # one small picture cannot keep more busy
_CUDA = "CUDAExecutionProvider"
_first_runs = Lock()


class Engine(NamedTuple):
    """An opened graph with one input. Several threads may `run` it at once, and each run uses `threads`, or all."""

    run: Callable[[Picture | Floats], Sequence[Floats]]
    widths: Mapping[str, object]
    """The last dimension of each output, by name."""
    metadata: Mapping[str, str]


class Cores:
    """All cores on one input answer soonest, but a core for each input gets through more of them."""

    def __init__(self, open_engine: Callable[[int], Engine], threads: int) -> None:
        self._engine, self._threads = cache(open_engine), threads

    @property
    def together(self) -> Engine:
        return self._engine(self._threads)

    def map[T, R](self, work: Callable[[Engine, T], R], inputs: Sequence[T]) -> list[R]:
        if self._threads == 1 or len(inputs) < self._threads:
            return [work(self.together, each) for each in inputs]
        with ThreadPoolExecutor(self._threads) as cores:
            return list(cores.map(partial(work, self._engine(1)), inputs))


def thread_count() -> int:
    """As many as the cores that this process may use, and no more than OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked) if asked.isdecimal() and int(asked) else _MOST_THREADS)


def onnx_session(file: Graph, threads: int | None = None) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # older releases, and those for Windows, read no variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or thread_count()
    # Threads stay awake from one layer to the next, but not between pictures, where they would starve the decoder.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [_CUDA] * (isinstance(file, Path) and onnx_has_cuda()) + ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(file, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise _damaged(file) from error


def onnx_engine(file: Graph, threads: int | None = None) -> Engine:
    session = onnx_session(file, threads)
    name, metadata = session.get_inputs()[0].name, session.get_modelmeta().custom_metadata_map
    widths = {output.name: output.shape[-1] for output in session.get_outputs()}
    return Engine(lambda pixels: session.run(None, {name: pixels}), widths, metadata)


def openvino_engine(file: Path, bf16: bool, threads: int | None = None) -> Engine:
    """It reads ONNX as well as its own format."""
    require_openvino()
    import openvino

    core = openvino.Core()
    try:
        graph = core.read_model(file)
    except RuntimeError as error:
        raise _damaged(file) from error
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
        "INFERENCE_NUM_THREADS": thread_count(),
        "NUM_STREAMS": thread_count() // (threads or thread_count()),
        "ENABLE_CPU_PINNING": False,
    }

    @cache
    def compiled(shape: tuple[int, ...]) -> openvino.CompiledModel:  # a fixed shape runs faster, and there are few
        fixed = graph.clone()
        fixed.reshape(shape)
        model = core.compile_model(fixed, "CPU", settings)
        # The bindings set up C++ statics on their first run. A second thread would wait for those holding the GIL.
        infer(model, np.zeros(shape, np.uint8))
        return model

    def infer(model: openvino.CompiledModel, pixels: Picture | Floats) -> Sequence[Floats]:
        outputs: Sequence[Floats] = model.create_infer_request().infer(pixels).to_tuple()
        return outputs

    def run(pixels: Picture | Floats) -> Sequence[Floats]:
        with _first_runs:
            model = compiled(pixels.shape)
        return infer(model, pixels)

    widths = {output.any_name: output.partial_shape[-1].max_length for output in graph.outputs}
    metadata = graph.get_rt_info("framework").astype(dict) if graph.has_rt_info("framework") else {}
    return Engine(run, widths, {key: value.astype(str) for key, value in metadata.items()})


def onnx_has_cuda() -> bool:
    """Whether exports should run on an NVIDIA card. That needs the package onnxruntime-gpu."""
    wanted, present = wanted_device(), _CUDA in onnxruntime.get_available_providers()
    return present and wanted in ("auto", "cuda")


def openvino_has_bf16() -> bool:
    """Only then is it faster than ONNX Runtime."""
    if not find_spec("openvino"):
        return False
    import openvino

    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def require_openvino() -> None:
    if not find_spec("openvino"):
        raise ModelError("OpenVINO is not installed. Run `pip install openvino`, or use the ONNX format.")


def _damaged(file: Graph) -> ModelError:
    if isinstance(file, bytes):
        return ModelError("This version of ONNX Runtime cannot run the teacher. Install Trocar again.")
    return ModelError(f"{file} is missing or damaged. Restore it, or train again.")
