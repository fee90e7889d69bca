"""Where heads may be in a depth image, and the metric patches that the detector looks at."""

import math

import numpy as np

from face3d.frame import Array
from face3d.geometry.rigid import towards
from face3d.jit import kernel

NEAREST, FARTHEST = 0.2, 4.25  # metres
_COARSEST = 0.0107  # metres in a pixel; in coarser ones a face is too small to find
_ANY_CAMERA = 2.25  # metres within which even the coarsest camera is searched
PATCH, PITCH = 40, 0.0075  # cells along a patch's side, and metres across a cell
_STRIDE = 0.03  # metres between the places that are tried
_APART = 0.13  # metres between proposals
_OFFSETS = (np.arange(2 * PATCH) + 0.5 - PATCH) * PITCH / 2  # of two samples a cell, in metres
_RING = np.array([(math.cos(a), math.sin(a)) for a in np.arange(12) * math.pi / 6])


@kernel
def propose(depth: Array, lens: tuple[float, float, float, float], limit: int) -> Array:
    """Points (Nx3) on things that stand out like a head, or like a held sheet; best first."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    finest = max(int(_STRIDE * fx / _ANY_CAMERA), 1)
    farthest = min(max(_COARSEST * fx, _ANY_CAMERA), FARTHEST)
    found = np.empty(((height // finest + 1) * (width // finest + 1), 4))
    count = 0
    # The grid is tied to the optical axis, so that cropping an image changes nothing.
    u0, v0 = math.floor(cx + 0.75), math.floor(cy + 0.75)
    for row in range(-(v0 // finest), (height - 1 - v0) // finest + 1):
        for column in range(-(u0 // finest), (width - 1 - u0) // finest + 1):
            u, v = u0 + column * finest, v0 + row * finest
            z = depth[np.uint32(v), np.uint32(u)]
            if not NEAREST < z < farthest:
                continue
            # Size in metres is known, so near things need few tries and there is no pyramid.
            every = max(int(_STRIDE * fx / z / finest), 1)
            if every > 1 and (row % every or column % every):
                continue
            outer = _falls_away(depth, u, v, 0.17 * fx / z, 0.17 * fy / z, 0.07, False, 5)
            if outer < 5:
                continue
            inner = _falls_away(depth, u, v, 0.04 * fx / z, 0.04 * fy / z, 0.07, True, 0)
            if inner > 4:
                continue
            middle = _falls_away(depth, u, v, 0.12 * fx / z, 0.12 * fy / z, 0.04, False, 0)
            edge = _falls_away(depth, u, v, 0.065 * fx / z, 0.065 * fy / z, 0.09, True, 0)
            found[count, 0], found[count, 1] = (u - cx) / fx * z, (v - cy) / fy * z
            found[count, 2], found[count, 3] = z, outer + 0.6 * middle - inner - 1.2 * edge - z
            count += 1
    return _best_apart(found, count, limit)


@kernel
def _best_apart(found: Array, count: int, limit: int) -> Array:
    """Of the first `count` rows of x, y, z and merit, the best point of each neighbourhood."""
    chosen = np.empty((limit, 3))
    kept = 0
    while kept < limit and count:
        best = left = 0
        for i in range(count):
            if found[i, 3] > found[best, 3]:
                best = i
        x, y, z = found[best, 0], found[best, 1], found[best, 2]
        chosen[kept, 0], chosen[kept, 1], chosen[kept, 2] = x, y, z
        for i in range(count):
            if (found[i, 0] - x) ** 2 + (found[i, 1] - y) ** 2 + (found[i, 2] - z) ** 2 > _APART**2:
                for k in range(4):
                    found[left, k] = found[i, k]
                left += 1
        count, kept = left, kept + 1
    return chosen[:kept]


@kernel
def _falls_away(
    depth: Array, u: int, v: int, across: float, down: float, gap: float, inside: bool, needed: int
) -> float:
    """How many pixels of a ring lie over `gap` behind its centre, or also before it if `inside`.

    It stops counting once `needed` is out of reach.
    """
    total, own = 0, depth[v, u]
    for k in range(len(_RING)):
        i, j = u + 0.5 + _RING[k, 0] * across, v + 0.5 + _RING[k, 1] * down
        within = (i >= 0) & (i < depth.shape[1]) & (j >= 0) & (j < depth.shape[0])
        z = depth[np.uint32(j), np.uint32(i)] if within else np.float32(0)
        total += (z <= 0) | (z - own > gap) | (inside & (own - z > gap))
        if total + len(_RING) - 1 - k < needed:
            break
    return float(total)


@kernel
def patch(
    depth: Array, intensity: Array, lens: tuple[float, float, float, float], centre: Array
) -> Array:
    """The view of a camera turned to `centre`: nearness, presence and shade, each within -1 to 1.

    An empty `intensity` leaves the shade at 0.
    """
    distance = math.sqrt(centre[0] ** 2 + centre[1] ** 2 + centre[2] ** 2)
    us, vs, zs = _patch_rays(lens, centre)
    out = np.zeros((3, PATCH, PATCH), np.float32)
    light, lit = 0.0, 0.0
    for row in range(PATCH):
        for column in range(PATCH):
            nearness, shades, count = 0.0, 0.0, 0
            for quarter in range(4):
                j, i = 2 * row + quarter // 2, 2 * column + quarter % 2
                u, v = us[j, i], vs[j, i]
                if not (0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]):
                    continue
                seen = depth[np.uint32(v), np.uint32(u)]
                behind = (seen / zs[j, i] - 1) * distance
                if seen <= 0 or behind > 0.15:
                    continue
                nearness, count = nearness + min(-behind / 0.15, 1.0), count + 1
                if intensity.size:
                    shade = math.sqrt(max(intensity[np.uint32(v), np.uint32(u)], np.float32(0)))
                    shades += shade
                    if _OFFSETS[i] ** 2 + _OFFSETS[j] ** 2 < 0.07**2:
                        light, lit = light + shade, lit + 1
            if count:
                out[0, row, column], out[1, row, column] = nearness / count, count / 4
                out[2, row, column] = shades / count
    for row in range(PATCH):
        for column in range(PATCH):
            if out[1, row, column] and light > 0:
                contrast = 1.5 * (out[2, row, column] * lit / light - 1)
                out[2, row, column] = min(max(contrast, -1.0), 1.0)
    return out


@kernel
def _patch_rays(
    lens: tuple[float, float, float, float], centre: Array
) -> tuple[Array, Array, Array]:
    """Where the four quarters of each cell lie: u and v from the image's corner, and z."""
    axes, side = towards(centre), len(_OFFSETS)
    us, vs, zs = np.empty((side, side)), np.empty((side, side)), np.empty((side, side))
    dx, dy, dz = axes[0, 0], axes[1, 0], axes[2, 0]
    for j in range(side):
        b = _OFFSETS[j]
        x, y, z = centre[0] + b * axes[0, 1], centre[1] + b * axes[1, 1], centre[2] + b * axes[2, 1]
        for i in range(side):
            a = _OFFSETS[i]
            zs[j, i] = away = z + a * dz
            us[j, i] = (x + a * dx) / away * lens[0] + lens[2] + 0.5
            vs[j, i] = (y + a * dy) / away * lens[1] + lens[3] + 0.5
    return us, vs, zs
