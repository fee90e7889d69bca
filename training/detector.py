"""The network that tells a face from other things in a depth patch, and guesses its pose.

Usage: python -m training.detector
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import trange

from face3d.detection.depth_finder import OFFSET_UNIT, patches
from face3d.detection.heads import PATCH, propose
from face3d.frame import Array
from face3d.geometry.rigid import FACING_CAMERA, make_pose, towards, transform
from face3d.registration.mean_face import HEAD_CENTRE
from face3d.simulation import props
from training.captures import Capture, random_camera, shard
from training.fitting import block, fit

SHARDS, ROOMS, STEPS, BATCH = 48, 7000, 8000, 128


def examples(capture: Capture, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Patches at proposals and near the truth, each with: is a face, offset, y axis, z axis."""
    flat = capture.kind not in ("person", "clutter")
    frame = capture.frame(with_intensity=flat or rng.random() < 0.75)
    if rng.random() < 0.5:  # the edge of the image, or of the camera's range, cuts the scene
        size = len(frame.depth)
        left, top, right, bottom = (size * rng.uniform(0, 0.36, 4) * (rng.random(4) < 0.6)).astype(
            int
        )
        frame = frame.crop((left, top, size - left - right, size - top - bottom))
    scale = rng.uniform(0.9, 1.15)  # heads are smaller or larger, or the camera's scale is off
    frame = replace(frame, depth=frame.depth * np.float32(scale))
    head = transform(capture.pose, HEAD_CENTRE) + (scale - 1) * capture.pose[:3, 3]
    proposed = propose(frame.depth, frame.camera.intrinsics, 10)
    if capture.kind == "clutter":
        # Later looks are centred inside a thing, not on its surface.
        centres = np.vstack([proposed, proposed + rng.normal((0, 0, 0.05), 0.03, proposed.shape)])
    else:
        centres = np.vstack(
            [
                proposed[: 2 + 2 * flat],
                head + rng.normal(0, rng.uniform(0.004, 0.025), (1 + flat, 3)),
            ]
        )
    for centre, image in zip(centres, patches(frame, centres), strict=True):
        axes = towards(centre)
        offset = axes.T @ (head - centre)
        aside = np.hypot(*offset[:2])
        face = capture.kind != "clutter" and aside < 0.115 and abs(offset[2]) < 0.17
        if face or capture.kind == "clutter" or aside > 0.16:
            directions = axes.T @ capture.pose[:3, 1:3]
            yield (
                np.round(image * 127).astype(np.int8),
                np.r_[face, offset / OFFSET_UNIT, directions.T.ravel()],
            )


def empty_room(rng: np.random.Generator) -> Capture:
    """A whole view full of things, near and far: each gives the detector a chance to be wrong."""
    distance = rng.uniform(0.6, 2.4)
    spots = rng.uniform((-0.5, -0.35, -1.1), (0.5, 0.35, -0.85), (12, 3)) * distance
    things = [props.random_object(rng, spot) for spot in spots]
    things += [props.wall(rng, -distance - rng.uniform(0.1, 0.8))] * (rng.random() < 0.7)
    camera = random_camera(rng)
    camera = replace(camera, lens=replace(camera.lens, cx=111.5, cy=85.0))
    frame = camera.capture([t.moved(make_pose(FACING_CAMERA, (0, 0, 0))) for t in things], rng)
    return Capture.of(frame, np.eye(4), "clutter")


def main() -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pairs = [
        p
        for i in trange(SHARDS, mininterval=20)
        for row in shard(i)
        for c in row
        for p in examples(c, rng)
    ]
    pairs += [p for _ in trange(ROOMS, mininterval=20) for p in examples(empty_room(rng), rng)]
    images, targets = (torch.from_numpy(np.array(part)) for part in zip(*pairs, strict=True))
    del pairs
    print(f"{len(images)} patches, {targets[:, 0].mean():.0%} of them faces")
    network = nn.Sequential(
        block(3, 16, 2, 5),
        block(16, 32, 2),
        block(32, 32),
        block(32, 64, 2),
        block(64, 64),
        block(64, 32, size=1),
        nn.Flatten(),
        nn.Linear(32 * 25, 128),
        nn.ReLU(),
        nn.Linear(128, 10),
    )
    mirror = torch.tensor([1, -1, 1, 1, -1, 1, 1, -1, 1, 1])

    def loss(step: int) -> torch.Tensor:
        draw = torch.Generator().manual_seed(step)
        chosen = torch.randint(len(images), (BATCH,), generator=draw)
        batch, target = images[chosen] / 127, targets[chosen].float()
        if step % 2:
            batch, target = batch.flip(3), target * mirror
        batch[:, 2] *= 0.6 + 0.8 * torch.rand(BATCH, 1, 1, generator=draw)
        output = network(batch.contiguous(memory_format=torch.channels_last))
        error = functional.smooth_l1_loss(output[:, 1:], target[:, 1:], beta=0.05, reduction="none")
        found = functional.binary_cross_entropy_with_logits(output[:, 0], target[:, 0])
        return 2 * found + (error.sum(dim=1) * target[:, 0]).mean()

    fit("detector", network, loss, STEPS, (3, PATCH, PATCH))


if __name__ == "__main__":
    main()
