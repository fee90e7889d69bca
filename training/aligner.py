"""The network that corrects a pose from the maps it gives.

Usage: python -m training.aligner
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import nn
from torch.nn import functional
from tqdm import trange

from face3d.frame import Array, Sample
from face3d.geometry.rigid import invert, transform
from face3d.registration.align import PIVOT, UNITS, motion
from face3d.registration.cylinder import COLUMNS, ROWS
from face3d.registration.maps import WEIGHT, project
from face3d.registration.mean_face import refine
from training.augment import augment, pack
from training.captures import VIEWS, Capture, shard
from training.fitting import block, fit

SHARDS, STEPS, BATCH = 28, 5000, 64


def examples(capture: Capture, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Maps where ICP ends, and near the truth, each with the step that leads to the truth."""
    frame = capture.frame()
    rough, near = (
        capture.pose @ motion(rng.normal(0, s, 6) * UNITS) for s in (1.3, rng.uniform(0.1, 1.2))
    )
    for pose in (refine(frame, rough).pose, near):
        step = invert(pose) @ capture.pose
        target = (
            np.r_[Rotation.from_matrix(step[:3, :3]).as_rotvec(), transform(step, PIVOT) - PIVOT]
            / UNITS
        )
        maps = project(Sample(frame, pose))
        if np.abs(target).max() < 7 and maps[WEIGHT].mean() > 0.05:
            yield pack(maps), target.astype(np.float32)


def main() -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    captures = (c for i in trange(SHARDS, mininterval=20) for row in shard(i) for c in row[:VIEWS])
    pairs = [pair for capture in captures for pair in examples(capture, rng)]
    images, targets = (torch.from_numpy(np.array(part)) for part in zip(*pairs, strict=True))
    del pairs
    network = nn.Sequential(
        nn.AvgPool2d(2),
        block(3, 24, 2, 5),
        block(24, 32, 2),
        block(32, 32),
        block(32, 64, 2),
        block(64, 64),
        block(64, 32, size=1),
        nn.Flatten(),
        nn.Linear(32 * 35, 128),
        nn.ReLU(),
        nn.Linear(128, 6),
    )
    mirror = torch.tensor([1, -1, -1, -1, 1, 1])

    def loss(step: int) -> torch.Tensor:
        torch.manual_seed(step)
        chosen = torch.randint(len(images), (BATCH,))
        batch, target = images[chosen], targets[chosen]
        if step % 2:
            batch, target = batch.flip(3), target * mirror
        output = network(augment(batch, torch.rand(BATCH) < 0.8))
        return functional.smooth_l1_loss(output, target, beta=0.1)

    fit("aligner", network, loss, STEPS, (3, ROWS, COLUMNS))


if __name__ == "__main__":
    main()
