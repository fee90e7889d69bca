"""Random changes to canonical maps that cover what the simulator gets wrong about real cameras."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch.nn import functional

from face3d.frame import Array
from face3d.registration.maps import network_input
from face3d.registration.mean_face import UNROLLED

# Light that bounces about the eye sockets and under the skin wears down the face's relief.
_WEAR = torch.from_numpy(gaussian_filter(UNROLLED[..., 0], 5) - UNROLLED[..., 0]) / 0.03


def pack(maps: Array) -> Array:
    return np.round(np.clip(network_input(maps), -1, 1) * 127).astype(np.int8)


def augment(packed: torch.Tensor, with_shade: torch.Tensor) -> torch.Tensor:
    """Network input from packed maps, whole or folded. `with_shade` is 0 or 1 for each."""
    relief, shade, weight = (packed / 127).unbind(1)
    count, rows, columns = relief.shape

    def uniform(low: float, high: float) -> torch.Tensor:
        return low + (high - low) * torch.rand(count, 1, 1)

    def field(cells: int) -> torch.Tensor:
        coarse = torch.randn(1, count, cells, cells)
        return functional.interpolate(coarse, (rows, columns), mode="bilinear", align_corners=True)[
            0
        ]

    wear = _WEAR[:, -columns:] * (0.5 * torch.rand(()) + uniform(-0.1, 0.1))
    dark_reads_wrong = shade * (0.12 * torch.randn(()) + uniform(-0.04, 0.04))
    relief = relief + wear + dark_reads_wrong + field(6) * uniform(0, 0.035)
    shade = shade * uniform(0.8, 1.2) + field(5) * uniform(0, 0.05) + weight * uniform(-0.1, 0.1)
    seen = (weight > 0) & (field(7) < uniform(1.2, 5))
    layers = torch.stack([relief, shade * with_shade[:, None, None], weight], dim=3)
    return (layers * seen[..., None]).permute(0, 3, 1, 2)
