"""Trains the network that tells whether a face is covered, and how blurred it is."""

import numpy as np
import torch
from torch import nn

from face3d.matching.quality import SIZE
from training import quality_looks
from training.fitting import block, fit

STEPS, BATCH = 3000, 64


def main() -> None:
    parts = [quality_looks.part(index) for index in range(quality_looks.PARTS)]
    chips, covered, blur = (
        torch.tensor(np.concatenate([part[key] for part in parts])).float()
        for key in ("chips", "covered", "blur")
    )
    network = nn.Sequential(
        *(block(1, 16, 2), block(16, 32, 2), block(32, 32), block(32, 48, 2), block(48, 48, 2)),
        *(nn.Flatten(), nn.Dropout(0.2), nn.Linear(48 * (SIZE // 16) ** 2, 2)),
    )

    def loss(step: int) -> torch.Tensor:
        rows = np.random.default_rng(step).integers(len(chips), size=BATCH)
        batch = chips[rows].flip(3) if step % 2 else chips[rows]
        found = network(batch.contiguous(memory_format=torch.channels_last))
        # Soft labels keep the odds of unfamiliar faces moderate.
        labels = 0.005 + 0.99 * covered[rows]
        cover = nn.functional.binary_cross_entropy_with_logits(found[:, 0], labels)
        return cover + nn.functional.smooth_l1_loss(found[:, 1], blur[rows], beta=0.3)

    fit("quality", network, loss, STEPS, (1, SIZE, SIZE))


if __name__ == "__main__":
    main()
