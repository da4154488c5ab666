"""From the head's code for keypoints, which `losses.keypoints` defines, to their places. Exports trace this too."""

import torch
from torch import Tensor
from torch.nn import functional as F

from trocar.core.arrays import Size
from trocar.losses.keypoints import NEAR
from trocar.losses.targets import cell_centres

_REFINEMENTS = 2
_RIVALS, _RIVAL_SCORE = 32, 0.3  # the best cells of a picture, which stand for its objects
_APART = 0.4
"""Of a box's side. A box that is shifted further would pass NMS as another object's."""


def decode_keypoints(code: Tensor, size: Size, stride: int, objects: tuple[Tensor, Tensor] | None) -> Tensor:
    """Each cell's points as B×N×K×3: `x`, `y` in input pixels, and the probability of being visible.

    A point goes where its object's cell says, and then on to where the cells there say. Those cannot tell two tips that
    meet apart, so near another object's point it stays. `objects` tell where those are: each cell's box, and its best
    score for a class that has points.
    """
    code, centres = code.transpose(1, 2), cell_centres(size, stride).to(code.device)  # B×K×N×5
    places = rough = centres + stride * code[..., :2]
    nearest = (centres + stride * code[..., 2:4]).flatten(0, 1).transpose(1, 2)
    nearest = torch.unflatten(nearest, 2, (size.height // stride, -1))
    extent = centres[-1] + stride / 2
    for _ in range(_REFINEMENTS):
        grid = (2 * places / extent - 1).flatten(0, 1)[:, None]
        refined = F.grid_sample(nearest, grid, padding_mode="border", align_corners=False)
        places = refined[:, :, 0].transpose(1, 2).reshape(places.shape)
    if objects is not None:  # each point is taught within NEAR cells, so two share none from twice that distance on
        trust = (_clearance(rough, *objects) / (NEAR * stride) - 1).clamp(0, 1)
        places = rough + trust * (places - rough)
    return torch.cat([places, code[..., 4:].sigmoid()], dim=-1).transpose(1, 2)


def _clearance(places: Tensor, xyxy: Tensor, scores: Tensor) -> Tensor:
    """From each of B×K×N×2 places to the nearest like point of another object, as B×K×N×1."""
    best, cells = F.pad(scores, (0, _RIVALS)).topk(_RIVALS)  # padded, since a small input has fewer cells
    is_sure = (best >= _RIVAL_SCORE)[:, None]

    def from_rivals(values: Tensor) -> Tensor:
        """B×M×N to the B×M×N×rivals differences."""
        theirs = values.gather(2, (cells[:, None] * is_sure).expand(-1, values.shape[1], -1))
        return values[..., None] - theirs[:, :, None]

    starts, ends = xyxy.transpose(1, 2).chunk(2, dim=1)
    shifts = from_rivals((starts + ends) / 2).abs() / (ends - starts)[..., None]
    is_other = (shifts.amax(dim=1) > _APART) & is_sure
    squares = from_rivals(places[..., 0]).square() + from_rivals(places[..., 1]).square()
    return squares.where(is_other[:, None], torch.inf).amin(dim=3, keepdim=True).sqrt()
