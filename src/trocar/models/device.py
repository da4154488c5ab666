"""Where tensors live, and in which precision they are multiplied."""

import os
from dataclasses import dataclass
from typing import Self, TypeVar

import torch
from torch import nn

M = TypeVar("M", bound=nn.Module)

_MOST_LOADERS = 8


@dataclass(frozen=True)
class Device:
    name: str
    bf16: bool
    """Only where the hardware has it: emulated bf16 is slower than float32."""

    @classmethod
    def best(cls) -> Self:
        if torch.cuda.is_available():
            return cls("cuda", torch.cuda.is_bf16_supported(including_emulation=False))
        if torch.backends.mps.is_available():
            return cls("mps", False)
        return cls("cpu", torch.cpu._is_avx512_bf16_supported())

    @property
    def loaders(self) -> int:
        """Threads that prepare batches ahead. On a CPU they would only take cores from the network."""
        return 0 if self.name == "cpu" else min(_MOST_LOADERS, os.cpu_count() or 1)

    def place(self, module: M) -> M:
        module.to(self.name, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return module

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.name, torch.bfloat16, enabled=self.bf16)

    def __str__(self) -> str:
        return f"{self.name}, {'bf16' if self.bf16 else 'float32'}"
