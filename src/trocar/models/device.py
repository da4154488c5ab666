"""Where tensors live, and in which precision they are multiplied."""

import logging
import os
from dataclasses import dataclass
from functools import cache
from typing import Self

import torch
from torch import nn

from trocar.core.devices import wanted_device
from trocar.core.errors import ModelError

logger = logging.getLogger(__name__)


_MOST_LOADERS = 8


@dataclass(frozen=True)
class Device:
    name: str
    bf16: bool
    """Only where the hardware has it: emulated bf16 is slower than float32."""

    @classmethod
    def best(cls) -> Self:
        """The one that the user asked for, or else CUDA, Apple's GPU or the CPU."""
        wanted = wanted_device()
        if wanted in ("auto", "cuda") and _cuda_works():
            return cls("cuda", torch.cuda.is_bf16_supported(including_emulation=False))
        if wanted in ("auto", "mps") and torch.backends.mps.is_available():
            return cls("mps", False)
        if wanted in ("auto", "cpu"):
            return cls("cpu", torch.cpu._is_avx512_bf16_supported())
        raise ModelError(f"This torch finds no {wanted} device that it can use. Check the driver, or use --device cpu.")

    @property
    def loaders(self) -> int:
        """Threads that prepare batches ahead. On a CPU they would only take cores from the network."""
        return 0 if self.name == "cpu" else min(_MOST_LOADERS, os.cpu_count() or 1)

    @property
    def gigabytes(self) -> float:
        """Of a CUDA card's memory. Other devices have none of their own."""
        return torch.cuda.get_device_properties().total_memory / 1e9 if self.name == "cuda" else 0

    def place[M: nn.Module](self, module: M) -> M:
        """On Apple's GPU, batch norm is wrong in the channels-last layout before torch 2.14.1."""
        layout = torch.contiguous_format if self.name == "mps" else torch.channels_last
        module.to(self.name, memory_format=layout)  # type: ignore[call-overload]
        return module

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.name, torch.bfloat16, enabled=self.bf16)

    def __str__(self) -> str:
        return f"{self.name}, {'bf16' if self.bf16 else 'float32'}"


@cache
def _cuda_works() -> bool:
    """A card that is older than the wheel's kernels counts as available, and fails on first use."""
    if not torch.cuda.is_available():
        return False
    try:
        return bool(torch.ones(1, device="cuda").add(1).item())
    except RuntimeError as error:
        logger.warning("This torch cannot run on the NVIDIA card (%s).", str(error).partition("\n")[0])
        return False
