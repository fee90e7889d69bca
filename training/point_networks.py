"""PointNet (Qi et al., 2017), PointNet++ (Qi et al., 2017) and PointConv (Wu et al., 2019), small.

Each ends in an embedding where the originals have one output for each class. None has PointNet's
learnt transforms, since the faces are registered already.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from face3d.methods.deep_features.point_cloud import FEATURES, PLACES
from training.descriptor import SIZE
from training.point_layers import (
    GlobalMax,
    Groups,
    Normalise,
    Placed,
    PointConvolution,
    SetAbstraction,
    shared,
)

_PLACES = torch.from_numpy(PLACES * 10).float()
_GAINS = (6.0, 6.0, 14.0, 14.0, 18.0, 16.0, 1.0)  # bring each feature's spread to about 1


class Embedding(nn.Module):
    def __init__(self, width: int, *layers: nn.Module) -> None:
        super().__init__()
        self.register_buffer("gains", torch.tensor(_GAINS))
        head = nn.Linear(width, 256, bias=False), Normalise(256), nn.PReLU(), nn.Linear(256, SIZE)
        self.layers = nn.Sequential(*layers, Normalise(width), *head)

    def forward(self, points: Tensor) -> Tensor:
        return functional.normalize(self.layers(points * self.gains))


def pointnet() -> nn.Module:
    return Embedding(
        448, Placed(_PLACES, FEATURES, 32), shared(32, 32), GlobalMax(_PLACES, 32, 448, 0.1)
    )


def pointnet2() -> nn.Module:
    fine = Groups(_PLACES, 160, 8)
    coarse = Groups(fine.centres, 56, 6)
    return Embedding(
        512,
        SetAbstraction(fine, FEATURES, 24, 48),
        SetAbstraction(coarse, 48, 48, 64),
        Placed(coarse.centres, 64, 64),
        GlobalMax(coarse.centres, 64, 512, 0.1),
    )


def pointconv() -> nn.Module:
    fine = Groups(_PLACES, 192, 12)
    coarse = Groups(fine.centres, 56, 10)
    whole = Groups(coarse.centres, 1, 56)
    return Embedding(
        256,
        PointConvolution(_PLACES, fine, FEATURES, 8, 48),
        PointConvolution(fine.centres, coarse, 48, 8, 96),
        Placed(coarse.centres, 96, 32),
        PointConvolution(coarse.centres, whole, 32, 28, 256),
        nn.Flatten(),
    )


NETWORKS = {"pointnet": pointnet, "pointnet2": pointnet2, "pointconv": pointconv}
