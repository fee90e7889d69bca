"""Point clouds with intensity and weights, and their voxel pyramids."""

import numpy as np

from face3d.frame import Array
from face3d.geometry.rigid import transform
from face3d.jit import kernel

# A cloud is an Nx5 float32 array: x, y, z in metres, intensity, and how much the point counts.
# With no intensity that column is all zero.
INTENSITY, WEIGHT = 3, 4
Pyramid = tuple[Array, ...]  # one cloud at each of `SCALES`
SCALES = (4, 2, 1)  # voxel sizes from coarse to fine, in finest voxels
MAX_SPAN = 200  # voxels along an axis


def moved(cloud: Array, pose: Array) -> Array:
    return np.column_stack([transform(pose, cloud[:, :3]), cloud[:, 3:]])


def pyramid(cloud: Array, voxel: float) -> Pyramid:
    """`cloud` down-sampled to each of `SCALES`."""
    levels = []
    for scale in reversed(SCALES):
        cloud = downsample(cloud, voxel * scale)
        levels.append(cloud)
    return tuple(reversed(levels))


@kernel
def voxel_grid(cloud: Array, voxel: float, margin: int) -> tuple[Array, tuple[int, int, int]]:
    """The lowest corner and the shape of a grid round `cloud`, with `margin` voxels to spare."""
    corner, shape = np.zeros(3), np.zeros(3, np.int64)
    for axis in range(3):
        low = high = cloud[0, axis] if len(cloud) else np.float32(0)
        for i in range(len(cloud)):
            low, high = min(low, cloud[i, axis]), max(high, cloud[i, axis])
        if not high - low < MAX_SPAN * voxel:
            raise ValueError("the cloud spans too many voxels")
        corner[axis] = low - (margin + 0.5) * voxel
        shape[axis] = int((high - low) / voxel) + 2 * margin + 2
    return corner, (shape[0], shape[1], shape[2])


@kernel
def voxel_of(cloud: Array, i: int, corner: Array, voxel: float) -> tuple[int, int, int]:
    per_metre = 1.0 / voxel
    return (
        int((cloud[i, 0] - corner[0]) * per_metre),
        int((cloud[i, 1] - corner[1]) * per_metre),
        int((cloud[i, 2] - corner[2]) * per_metre),
    )


@kernel
def downsample(cloud: Array, voxel: float) -> Array:
    """The mean of the points in each voxel."""
    corner, shape = voxel_grid(cloud, voxel, 0)
    # A surface crosses a column of voxels in few places, so each column is a short linked list.
    first = np.full(shape[:2], -1, np.int32)
    following, layers = np.empty(len(cloud), np.int32), np.empty(len(cloud), np.int32)
    sums, counts = np.zeros((len(cloud), 5), np.float32), np.zeros(len(cloud), np.float32)
    used = 0
    for i in range(len(cloud)):
        x, y, z = voxel_of(cloud, i, corner, voxel)
        slot = first[x, y]
        while slot >= 0 and layers[slot] != z:
            slot = following[slot]
        if slot < 0:
            slot, used = used, used + 1
            following[slot], layers[slot], first[x, y] = first[x, y], z, slot
        counts[slot] += 1
        for column in range(5):
            sums[slot, column] += cloud[i, column]
    for slot in range(used):
        for column in range(5):
            sums[slot, column] /= counts[slot]
    return sums[:used].copy()
