"""Random changes to canonical maps that cover what the simulator gets wrong about real faces."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch.nn import functional

from face3d.frame import Array
from face3d.registration.maps import MEAN_POINTS, network_input
from face3d.registration.mean_face import UNROLLED


def _spot(x: float, y: float, width: float, height: float) -> torch.Tensor:
    """A soft patch on both sides of the face; all in millimetres from the nose tip."""
    across, up = np.abs(MEAN_POINTS[..., 0]) * 1000, MEAN_POINTS[..., 1] * 1000
    return torch.from_numpy(
        np.exp(-((((across - x) / width) ** 2 + ((up - y) / height) ** 2) ** 1.5))
    )


# Light that bounces about the eye sockets and under the skin wears down the face's relief.
_WEAR = torch.from_numpy(gaussian_filter(UNROLLED[..., 0], 5) - UNROLLED[..., 0]) / 0.03
_SOCKETS, _EYES, _BROWS = _spot(31, 33, 22, 13), _spot(32, 31, 13, 6), _spot(33, 48, 24, 7)
_MOUSTACHE, _CHIN, _JAW = _spot(10, -25, 22, 7), _spot(0, -72, 30, 18), _spot(55, -45, 25, 35)
_FOLDS = 0.25 + _spot(20, -30, 35, 30)  # where expressions crease the skin
_FOREHEAD, _THROAT = _spot(0, 95, 90, 30), _spot(0, -100, 90, 30)


def pack(maps: Array) -> Array:
    return np.round(np.clip(network_input(maps), -1, 1) * 127).astype(np.int8)


def augment(packed: torch.Tensor, with_shade: torch.Tensor, looks: int = 1) -> torch.Tensor:
    """Network input from packed maps, whole or folded.

    `with_shade` is 0 or 1 for each. Every `looks` in a row show one person. A change is drawn for
    the batch if it stands for a camera, for the person if for a trait, and else for the look.
    """
    relief, shade, weight = (packed / 127).unbind(1)
    count, rows, columns = relief.shape

    def uniform(low: float, high: float, shared: int = 1) -> torch.Tensor:
        return (low + (high - low) * torch.rand(count // shared, 1, 1)).repeat_interleave(shared, 0)

    def field(cells: int, shared: int = 1) -> torch.Tensor:
        coarse = torch.randn(1, count // shared, cells, cells)
        fine = functional.interpolate(coarse, (rows, columns), mode="bilinear", align_corners=True)
        return fine[0].repeat_interleave(shared, 0)

    def mix(*terms: tuple[torch.Tensor, torch.Tensor]) -> torch.Tensor:
        amounts = torch.cat([amount[:, 0] for amount, _ in terms], dim=1)
        return torch.tensordot(amounts, torch.stack([image[:, -columns:] for _, image in terms]), 1)

    bearded = uniform(0, 1, looks) < 0.25
    traits = mix(
        (uniform(-0.22, 0.03, looks) + uniform(-0.05, 0.05), _SOCKETS),
        (uniform(-0.2, 0.2), _EYES),
        (uniform(-0.25, 0.05, looks), _BROWS),
        (bearded * uniform(-0.5, 0, looks), _MOUSTACHE),
        (bearded * uniform(-0.5, 0, looks), _CHIN),
        (bearded * uniform(-0.3, 0.05, looks), _JAW),
        (uniform(-0.15, 0.05, count) + uniform(-0.05, 0.05), _FOREHEAD),
        (uniform(-0.1, 0.2), _THROAT),
    )
    shade = shade * uniform(0.85, 1.15) + traits + field(14, looks) * 0.02
    shade += field(5) * uniform(0, 0.05) + (weight - 0.7) * uniform(-0.15, 0.15)
    shade += field(16) * uniform(0, 0.1) * _FOLDS[:, -columns:]
    relief = relief + mix(
        (uniform(0, 0.6, count) + uniform(-0.12, 0.12), _WEAR),
        (uniform(-0.1, 0.1), _THROAT),
    )
    relief += shade * (uniform(-0.2, 0.2, count) + uniform(-0.04, 0.04))  # dark parts read wrong
    relief += field(6) * uniform(0, 0.035) + (weight - 0.7) * uniform(-0.08, 0.08)
    # Hands and hair hide parts, and many cameras drop what they see at a slant.
    seen = (weight > uniform(-0.4, 0.3).clamp(min=0)) & (field(7) < uniform(1.3, 6))
    layers = torch.stack([relief, shade * with_shade[:, None, None], weight], dim=3)
    return (layers * seen[..., None]).permute(0, 3, 1, 2)


def misalign(maps: torch.Tensor) -> torch.Tensor:
    """Real faces are posed less exactly than simulated ones, the more so the less of them shows."""
    count, _, rows, columns = maps.shape
    amount = torch.rand(count, 1, 1, 1) * 1.6
    shift = torch.randn(count, 2, 1, 1) * 0.8 + torch.randn(count, 2, 6, 4) * 0.8  # cells
    tilt = torch.randn(count, 1, 2, 2) * 0.05
    field = functional.interpolate(
        amount * shift, (rows, columns), mode="bilinear", align_corners=True
    )
    grid = functional.affine_grid(torch.eye(2, 3)[None], [1, 1, rows, columns], align_corners=True)
    grid = grid + field.permute(0, 2, 3, 1) * torch.tensor([2 / columns, 2 / rows])
    moved = functional.grid_sample(maps, grid, padding_mode="border", align_corners=True)
    lean = functional.interpolate(
        amount * tilt, (rows, columns), mode="bilinear", align_corners=True
    )
    moved[:, :1] += lean * (moved[:, 2:] > 0)
    return moved.contiguous(memory_format=torch.channels_last)
