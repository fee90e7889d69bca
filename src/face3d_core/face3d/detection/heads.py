"""Where heads may be in a depth image, and the metric patches that the detector looks at."""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel
from face3d.registration.rigid import towards

NEAREST, FARTHEST = 0.2, 2.25  # metres
PATCH, PITCH = 40, 0.0075  # cells along a patch's side, and metres across a cell
_STRIDE = 0.03  # metres between the places that are tried
_APART = 0.13  # metres between proposals
_RING = np.array([(math.cos(a), math.sin(a)) for a in np.arange(12) * math.pi / 6])


@kernel
def propose(depth: Array, lens: tuple[float, float, float, float], limit: int) -> Array:
    """Points (Nx3) on things that stand out like a head, or like a held sheet; best first."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    finest = max(int(_STRIDE * fx / FARTHEST), 1)
    found = np.empty(((height // finest + 1) * (width // finest + 1), 4))
    count = 0
    # The grid is tied to the optical axis, so that cropping an image changes nothing.
    u0, v0 = math.floor(cx + 0.75), math.floor(cy + 0.75)
    for v in range(v0 % finest, height, finest):
        for u in range(u0 % finest, width, finest):
            z = depth[v, u]
            if not NEAREST < z < FARTHEST:
                continue
            # Size in metres is known, so near things need few tries and there is no pyramid.
            every = max(int(_STRIDE * fx / z / finest), 1) * finest
            if (v - v0) % every or (u - u0) % every:
                continue
            inner = _falls_away(depth, u, v, 0.04 * fx / z, 0.04 * fy / z, 0.07, True)
            if inner > 4:
                continue
            outer = _falls_away(depth, u, v, 0.17 * fx / z, 0.17 * fy / z, 0.07, False)
            if outer < 5:
                continue
            middle = _falls_away(depth, u, v, 0.12 * fx / z, 0.12 * fy / z, 0.04, False)
            edge = _falls_away(depth, u, v, 0.065 * fx / z, 0.065 * fy / z, 0.09, True)
            found[count, 0], found[count, 1] = (u - cx) / fx * z, (v - cy) / fy * z
            found[count, 2], found[count, 3] = z, outer + 0.6 * middle - inner - 1.2 * edge - z
            count += 1
    chosen = np.empty((limit, 3))
    kept = 0
    while kept < limit and count:
        best = found[:count, 3].argmax()
        chosen[kept] = found[best, :3]
        left = 0
        for i in range(count):
            dx, dy, dz = (
                found[i, 0] - chosen[kept, 0],
                found[i, 1] - chosen[kept, 1],
                found[i, 2] - chosen[kept, 2],
            )
            if dx * dx + dy * dy + dz * dz > _APART**2:
                for k in range(4):
                    found[left, k] = found[i, k]
                left += 1
        count, kept = left, kept + 1
    return chosen[:kept]


@kernel
def _falls_away(
    depth: Array, u: int, v: int, across: float, down: float, gap: float, inside: bool
) -> float:
    """How many pixels of a ring lie over `gap` behind its centre, or also before it if `inside`."""
    total = 0.0
    for k in range(len(_RING)):
        i, j = u + round(_RING[k, 0] * across), v + round(_RING[k, 1] * down)
        z = depth[j, i] if 0 <= i < depth.shape[1] and 0 <= j < depth.shape[0] else 0.0
        if z <= 0 or z - depth[v, u] > gap or (inside and depth[v, u] - z > gap):
            total += 1.0
    return total


@kernel
def patch(
    depth: Array, intensity: Array, lens: tuple[float, float, float, float], centre: Array
) -> Array:
    """The view of a camera turned to `centre`: nearness, presence and shade, each within -1 to 1.

    An empty `intensity` leaves the shade at 0.
    """
    axes = towards(centre)
    distance = math.sqrt(centre[0] ** 2 + centre[1] ** 2 + centre[2] ** 2)
    out = np.zeros((3, PATCH, PATCH), np.float32)
    light, lit = 0.0, 0.0
    for row in range(2 * PATCH):
        for column in range(2 * PATCH):
            a, b = (column + 0.5 - PATCH) * PITCH / 2, (row + 0.5 - PATCH) * PITCH / 2
            z = centre[2] + a * axes[2, 0] + b * axes[2, 1]
            u = (centre[0] + a * axes[0, 0] + b * axes[0, 1]) / z * lens[0] + lens[2] + 0.5
            v = (centre[1] + a * axes[1, 0] + b * axes[1, 1]) / z * lens[1] + lens[3] + 0.5
            if not (0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]):
                continue
            seen = depth[int(v), int(u)]
            behind = (seen / z - 1) * distance
            if seen <= 0 or behind > 0.15:
                continue
            out[0, row // 2, column // 2] += min(-behind / 0.15, 1.0)
            out[1, row // 2, column // 2] += 1
            if intensity.size:
                shade = math.sqrt(max(intensity[int(v), int(u)], 0.0))
                out[2, row // 2, column // 2] += shade
                if a * a + b * b < 0.07**2:
                    light, lit = light + shade, lit + 1
    for row in range(PATCH):
        for column in range(PATCH):
            count = out[1, row, column]
            if count:
                out[0, row, column] /= count
                out[1, row, column] = count / 4
                if light > 0:
                    out[2, row, column] = min(
                        1.5 * (out[2, row, column] / count * lit / light - 1), 1.0
                    )
    out[2] = np.maximum(out[2], -1.0)
    return out
