"""Trains the network that finds a face's landmarks in a photo, from profile to profile."""

import cv2
import numpy as np
import torch
from torch import nn

from face3d.frame import Array
from face3d.photos.window import SIZE, network_input, window
from training import portraits
from training.fitting import block, fit
from training.paths import WORK, head_model

STEPS, BATCH = 6000, 32
_STRIDE = 4


class Landmarks(nn.Module):
    """Each point is the mean of a heat map. It comes with the spread that the network expects."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(block(3, 16, 2), block(16, 32, 2), block(32, 32))
        self.middle = nn.Sequential(block(32, 64, 2), block(64, 64))
        self.coarse = nn.Sequential(block(64, 80, 2), block(80, 80))
        self.whole = nn.Sequential(block(80, 80, 2), block(80, 80))
        self.to_coarse, self.to_middle = block(80, 64), block(64, 64)
        self.narrow, self.to_fine = block(64, 32, size=1), block(32, 32)
        self.context = block(64, 32, size=1)
        self.spread = nn.Linear(80 + 64, count)
        self.heat = nn.Conv2d(64, count, 1, bias=False)
        cells = (torch.arange(SIZE // _STRIDE) - (SIZE // _STRIDE - 1) / 2) * _STRIDE * 1.1
        grid = torch.cartesian_prod(cells, cells).flip(1) + (SIZE - 1) / 2
        self.register_buffer("grid", grid)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        whole = self.whole(coarse)
        middle = self.to_middle(middle + _doubled(self.to_coarse(coarse + _doubled(whole))))
        fine = self.to_fine(fine + _doubled(self.narrow(middle)))
        heat = self.heat(torch.cat([fine, _doubled(self.context(middle))], 1))
        points = (2 * heat).flatten(2).softmax(2) @ self.grid
        spread = self.spread(torch.cat([whole.mean((2, 3)), middle.mean((2, 3))], 1))
        return torch.cat([points, (spread + 1).exp()[..., None] + 0.1], 2)


def _doubled(x: torch.Tensor) -> torch.Tensor:
    return nn.functional.interpolate(x, scale_factor=2.0)


def augmented(
    picture: Array, points: Array, mirror: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Half the windows are as rough as a detector's box, and half as close as a second look's."""
    if rng.random() < 0.5:
        picture, points = picture[:, ::-1], (points * (-1, 1) + (portraits.SIZE - 1, 0))[mirror]
    rough = rng.choice([0.35, 1.0])
    centre = (portraits.SIZE - 1) / 2 + rng.normal(0, 7 * rough, 2)
    side = portraits.SIZE / portraits.COVER * np.exp(rng.normal(0, 0.14 * rough))
    warp = window(centre, side, rng.normal(0, 0.25 * rough))
    border = rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    chip = cv2.warpAffine(picture, warp, (SIZE, SIZE), None, flags, border)
    return network_input(_spoilt(chip, rng)), (points - warp[:, 2]) @ np.linalg.inv(warp[:, :2]).T


def _spoilt(chip: Array, rng: np.random.Generator) -> Array:
    """What real photos have and rendered ones lack: strands, things in the way, other tones."""
    for _ in range(rng.integers(4) * (rng.random() < 0.4)):
        a, b = rng.integers(SIZE, size=(2, 2)).tolist()
        cv2.line(chip, a, b, chip[a[1], a[0]].tolist(), 1, cv2.LINE_AA)
    if rng.random() < 0.15:
        place, axes = rng.integers(SIZE, size=2).tolist(), rng.integers(2, 18, 2).tolist()
        cv2.ellipse(
            chip, place, axes, rng.uniform(0, 180), 0, 360, rng.integers(256, size=3).tolist(), -1
        )
    image = (chip.astype(np.float32) / 255) ** np.float32(np.exp(rng.normal(0, 0.3)))
    keep = 0.0 if rng.random() < 0.15 else rng.uniform(0.3, 1.4)
    image = cv2.transform(image, keep * np.eye(3) + (1 - keep) / 3 + rng.normal(0, 0.05, (3, 3)))
    for cells, strength in ((4, 0.15), (16, 0.04), (48, 0.05)):
        noise = rng.standard_normal((cells, cells), dtype=np.float32) * strength * rng.random()
        image *= 1 + cv2.resize(noise, (SIZE, SIZE))[..., None]
    choice = rng.random()
    if choice < 0.15:
        image = cv2.GaussianBlur(
            cv2.blur(image, (int(rng.choice([1, 3, 5, 9])), 1)), (0, 0), rng.uniform(0.4, 1.3)
        )
    elif choice < 0.7:
        image += rng.uniform(0, 2) * (image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2)))
    return np.asarray(np.clip(image * rng.uniform(200, 330), 0, 255))


def main() -> None:
    _, mirror = portraits.choose_vertices(head_model())
    parts = [dict(np.load(WORK / f"portraits_{part}.npz")) for part in range(portraits.PARTS)]
    network = Landmarks(len(mirror))

    def loss(step: int) -> torch.Tensor:
        rng, rows = np.random.default_rng(step), []
        for part in rng.choice(parts, BATCH):
            i = rng.integers(len(part["points"]))
            rows.append(augmented(part["pictures"][i], part["points"][i], mirror, rng))
        chips, points = (torch.tensor(np.array(x, np.float32)) for x in zip(*rows, strict=True))
        found = network(chips.contiguous(memory_format=torch.channels_last))
        error, spread = (found[..., :2] - points).norm(dim=2), found[..., 2]
        # The likelihood of a Laplace distribution in the plane.
        return (error / spread + 2 * spread.log()).mean()

    fit("landmarks", network, loss, STEPS, (3, SIZE, SIZE))


if __name__ == "__main__":
    main()
