"""The student as a graph that runs without torch."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from io import BytesIO
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from trocar.models.student import Student
from trocar.runtime.exported import FILES, provenance

_OPSET = 17


def write_onnx(student: Student, folder: Path) -> None:
    """Call it once the student's weights are in the folder."""
    write_graph(student, folder / FILES["onnx"], provenance(folder))


def write_graph(student: Student, file: Path, metadata: Mapping[str, str]) -> None:
    """The file's name picks the format."""
    graph = _trace(student)
    onnx.helper.set_model_props(graph, dict(metadata))
    if file.name == FILES["onnx"]:
        onnx.save(graph, file)
    else:
        import openvino

        openvino.save_model(openvino.Core().read_model(graph.SerializeToString()), file, compress_to_fp16=False)


def _trace(student: Student) -> onnx.ModelProto:
    written = BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            _Deployed(student),
            (torch.zeros(1, 2 * student.multiple, 3 * student.multiple, 3, dtype=torch.uint8),),
            written,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["boxes", "scores"],
            dynamic_axes={"pixels": {1: "height", 2: "width"}, "boxes": {1: "cells"}, "scores": {1: "cells"}},
            opset_version=_OPSET,
            dynamo=False,  # tracing takes a second, and needs no further package
        )
    graph = onnx.load_from_string(written.getvalue())
    for output in graph.graph.output:
        output.type.tensor_type.shape.dim[0].dim_value = 1  # tracing loses the size of the batch
    return graph


class _Deployed(nn.Module):
    """A copy of the student with a cheaper way in, and scores in place of logits."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = deepcopy(student).cpu().eval().requires_grad_(False)
        mean, std = self.student.mean[:, None, None], self.student.std[:, None, None]
        # Arithmetic on interleaved colours would take a fifth of a frame's time, so they are split into planes first.
        # The first convolution absorbs the division, but not the mean, which its zero padding must not lose.
        self.student.stem[0].get_parameter("weight").div_(std)
        self.student.normalise = lambda pixels: pixels.permute(0, 3, 1, 2).float() - mean  # type: ignore[method-assign]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.student(pixels)
        return output.xyxy, output.logits.sigmoid()
