"""A frozen vision transformer's blocks in 8-bit integers, for ONNX Runtime.

The graph is written out, not traced: that takes a fraction of a second, and names the fused operators directly.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from trocar.models.backbones import Backbone
from trocar.runtime.engines import Cores, onnx_engine, thread_count

_LARGEST_WEIGHT = 63  # 7 bits, since larger products overflow on a CPU with only AVX2
_FUSED = "com.microsoft"


@lru_cache(maxsize=1)
def quantised_blocks(blocks: nn.Sequential, spec: Backbone, threads: int) -> Cores:
    """From the 1×N×width tokens that enter timm's DINOv2 blocks, to those that leave each tapped block."""
    graph, tokens = _Graph(), ["tokens"]
    for number, block in enumerate(blocks):
        tokens.append(graph.block(tokens[-1], block, number not in (spec.float_blocks or ())))
    first, *after = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "N", "width"]) for name in tokens)
    body = helper.make_graph(graph.nodes, "blocks", [first], [after[tap] for tap in spec.taps], graph.weights)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    model = helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString()
    return Cores(partial(onnx_engine, model), min(threads, thread_count()))


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def block(self, tokens: str, block: Any, in_integers: bool) -> str:  # noqa: ANN401 (timm builds them untyped)
        def linear(inputs: str, weight: Tensor, bias: Tensor) -> str:
            if not in_integers:
                return self.node("Add", self.node("MatMul", inputs, weight.T), bias)
            step = weight.abs().amax(dim=1).clamp(min=1e-12) / _LARGEST_WEIGHT
            integers = (weight.T / step).round().to(torch.int8)
            return self.node("DynamicQuantizeMatMul", inputs, integers, step, "", bias, domain=_FUSED)

        def after_norm(inputs: str, norm: nn.LayerNorm, layer: nn.Linear, parts: int = 1) -> list[str]:
            """The norm's uneven gains move into the weights, where each output has a step of its own."""
            plain = self.node("LayerNormalization", inputs, torch.ones_like(norm.weight), epsilon=norm.eps)
            weight, bias = layer.weight * norm.weight, layer.bias + layer.weight @ norm.bias
            return [linear(plain, *part) for part in zip(weight.chunk(parts), bias.chunk(parts), strict=True)]

        def added(onto: str, inputs: str, layer: nn.Linear, gain: Tensor) -> str:
            return self.node("Add", onto, linear(inputs, layer.weight * gain[:, None], layer.bias * gain))

        qkv = after_norm(tokens, block.norm1, block.attn.qkv, parts=3)
        attended = self.node("MultiHeadAttention", *qkv, num_heads=block.attn.num_heads, domain=_FUSED)
        tokens = added(tokens, attended, block.attn.proj, block.ls1.gamma)
        hidden = self.node("Gelu", *after_norm(tokens, block.norm2, block.mlp.fc1), domain=_FUSED)
        return added(tokens, hidden, block.mlp.fc2, block.ls2.gamma)

    def node(self, operator: str, *inputs: str | Tensor, domain: str = "", **attributes: float) -> str:
        names = [each if isinstance(each, str) else self.weight(each) for each in inputs]
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], name, None, domain, None, **attributes))
        return name

    def weight(self, value: Tensor) -> str:
        name = f"weight{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.ascontiguousarray(value.numpy(force=True)), name))
        return name
