"""The network that turns folded maps into a descriptor of the person.

Usage: python -m training.descriptor
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import trange

from face3d.frame import Array, Sample
from face3d.registration.align import UNITS, align, motion
from face3d.registration.cylinder import COLUMNS, ROWS
from face3d.registration.maps import fold, project
from training.augment import augment, misalign, pack
from training.captures import SHARDS, VIEWS, Capture, shard
from training.fitting import block, fit
from training.paths import WORK

STEPS, PEOPLE, LOOKS = 4500, 48, 3  # a batch holds LOOKS views of each of PEOPLE
SIZE = 128


class Describer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            block(3, 24, 2, 5),
            block(24, 48, 2),
            block(48, 48),
            block(48, 96, 2),
            block(96, 96),
            block(96, 32, size=1),
            nn.Flatten(),
            nn.Linear(32 * 70, 256, bias=False),
            nn.BatchNorm1d(256),
            nn.PReLU(),
            nn.Linear(256, SIZE),
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return functional.normalize(self.trunk(maps))


def folded_maps(capture: Capture, rng: np.random.Generator) -> Array:
    """As the aligner would pose the face, so that the network meets its errors."""
    frame = capture.frame()
    pose = align(frame, capture.pose @ motion(rng.normal(0, 0.6, 6) * UNITS), rounds=1)
    return pack(fold(project(Sample(frame, pose))))


def load_maps() -> torch.Tensor:
    """People x views x layers x rows x columns."""
    parts = []
    for index in trange(SHARDS, mininterval=20):
        path, rng = WORK / f"maps_{index:03d}.npy", np.random.default_rng(index)
        if not path.exists():
            np.save(path, [[folded_maps(c, rng) for c in row[:VIEWS]] for row in shard(index)])
        parts.append(np.load(path))
    return torch.from_numpy(np.concatenate(parts))


def look_alikes(descriptors: torch.Tensor) -> torch.Tensor:
    """A batch of people in groups that resemble each other, since those get each other's names."""
    likeness = descriptors[torch.randint(len(descriptors), (PEOPLE // 4,))] @ descriptors.T
    near = likeness.topk(60).indices.gather(1, torch.rand(PEOPLE // 4, 60).argsort(dim=1)[:, :4])
    chosen = dict.fromkeys(
        [*near.flatten().tolist(), *torch.randperm(len(descriptors))[:PEOPLE].tolist()]
    )
    return torch.tensor(list(chosen)[:PEOPLE])


def identity_loss(
    maps: torch.Tensor, describe: Callable[[torch.Tensor, int], torch.Tensor]
) -> Callable[[int], torch.Tensor]:
    """Each step's loss. `describe` gives unit vectors for that step's batch of packed maps."""
    who = torch.arange(PEOPLE).repeat_interleave(LOOKS)
    same, itself = who[:, None] == who[None], torch.eye(len(who), dtype=torch.bool)

    latest = functional.normalize(torch.randn(len(maps), SIZE))  # each person's last descriptor

    def loss(step: int) -> torch.Tensor:
        torch.manual_seed(step)
        people = torch.randperm(len(maps))[:PEOPLE] if step < 500 else look_alikes(latest)
        views = torch.rand(PEOPLE, VIEWS).argsort(dim=1)[:, :LOOKS]
        vectors = describe(maps[people[:, None], views].flatten(0, 1), step)
        latest[people] = functional.normalize(vectors.detach().view(PEOPLE, LOOKS, SIZE).sum(dim=1))
        logits = vectors @ vectors.T / 0.04
        others = logits.masked_fill(same, -1e4).logsumexp(dim=1, keepdim=True)
        # The offset asks for more than a lead within the batch: strangers are many more.
        return functional.softplus(others - logits + 2.0)[same & ~itself].mean()

    return loss


def main() -> None:
    maps = load_maps()
    torch.manual_seed(0)
    network = Describer()

    def describe(packed: torch.Tensor, step: int) -> torch.Tensor:
        # A whole batch goes without intensity, since a gallery is compared like with like.
        with_shade = torch.full((len(packed),), step % 5 > 0)
        return network(misalign(augment(packed, with_shade, LOOKS)))

    fit("descriptor", network, identity_loss(maps, describe), STEPS, (3, ROWS, COLUMNS // 2))


if __name__ == "__main__":
    main()
