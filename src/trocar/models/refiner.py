"""The refiner of Fujii et al. (arXiv 2401.02791): a transformer that names the boxes of one frame together."""

import torch
from torch import Tensor, nn

from trocar.core.arrays import Ints

_LAYERS = 5
_HEADS = 8


class Refiner(nn.Module):
    def __init__(self, mlp: nn.Module, width: int, classes: int) -> None:
        """`mlp` takes a region's features to `width`."""
        super().__init__()
        self.mlp = mlp
        self.encoder = nn.Sequential(
            *(nn.TransformerEncoderLayer(width, _HEADS, 2 * width, dropout=0.0) for _ in range(_LAYERS))
        )
        self.out = nn.Linear(width, classes)

    def forward(self, regions: Tensor) -> Tensor:
        """N×C probabilities for the N regions of one frame, which attend to each other."""
        logits: Tensor = self.out(self.encoder(self.mlp(regions.to(self.out.weight))))
        return logits.float().softmax(dim=1)

    @torch.inference_mode()
    def classify(self, regions: Tensor) -> Ints:
        labels: Ints = self(regions).argmax(dim=1).cpu().numpy()
        return labels
