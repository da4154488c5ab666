"""The student as a graph that runs without torch."""

from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path

import onnx
import torch
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from trocar.core.arrays import Size
from trocar.core.keypoints import KeypointSchema
from trocar.models.student import Student, create_student
from trocar.runtime.card import Architecture
from trocar.runtime.exported import FILES, provenance

_OPSET = 18


def write_onnx(student: Student, folder: Path) -> None:
    """Call it once the student's weights are in the folder."""
    write_graph(student, folder / FILES["onnx"], provenance(folder))


def write_graph(student: Student, file: Path, metadata: Mapping[str, str]) -> None:
    """The file's name picks the format."""
    graph = _graph(student)
    onnx.helper.set_model_props(graph, dict(metadata))
    if file.name == FILES["onnx"]:
        onnx.save(graph, file)
    else:
        import openvino

        openvino.save_model(openvino.Core().read_model(graph.SerializeToString()), file, compress_to_fp16=False)


def _graph(student: Student) -> onnx.ModelProto:
    traced = _traced(student.architecture.model_copy(update={"long_side": 1}), student.head.classes, student.keypoints)
    graph = onnx.load_from_string(traced)
    weights = _Deployed(student).state_dict()
    for tensor in (each for each in graph.graph.initializer if each.name in weights):
        tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name].numpy(force=True), tensor.name))
    return optimize(graph)


@lru_cache(maxsize=4)
def _traced(shape: Architecture, classes: int, keypoints: KeypointSchema) -> bytes:
    """The graph with untrained weights. Tracing takes seconds, which a study would spend again on every trial."""
    student = create_student(shape.backbone, classes, shape.long_side, shape.stride, shape.boxes, False, keypoints)
    student.separates_keypoints = shape.separates_keypoints
    height, width = (student.multiple * torch.export.Dim(side, min=1, max=1024) for side in ("rows", "columns"))
    pixels = torch.zeros(1, 4 * student.multiple, 6 * student.multiple, 3, dtype=torch.uint8)
    program = torch.onnx.export(
        _Deployed(student).eval(),
        (pixels,),
        input_names=["pixels"],
        output_names=["boxes", "scores", *["keypoints"] * bool(keypoints.names)],
        dynamic_shapes=({1: height, 2: width},),
        opset_version=_OPSET,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    graph: onnx.ModelProto = program.model_proto
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        del part.metadata_props[:]  # stack traces, which give away this machine's paths
    serialised: bytes = graph.SerializeToString()
    return serialised


class _Deployed(nn.Module):
    """A copy of the student with a cheaper way in, and scores in place of logits."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student = deepcopy(student).cpu().requires_grad_(False)
        student.mean, student.std = student.mean[:, None, None], student.std[:, None, None]
        # Arithmetic on interleaved colours would take a fifth of a frame's time, so they are split into planes first.
        student.normalise = lambda pixels: (pixels.permute(0, 3, 1, 2).float() - student.mean) / student.std  # type: ignore[method-assign]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.student.decode(self.student(pixels), Size(pixels.shape[2], pixels.shape[1]))
