"""Follows a face by its own depth and shades, and measures how they change from frame to frame.

An imprint holds a few hundred points of one well-registered look. Laying them on a later frame
takes a tenth of the time of registering it, and needs no network.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from face3d.frame import Array, Frame
from face3d.geometry.rigid import advance, apply, solve
from face3d.jit import kernel
from face3d.registration.mean_face import CORE, head_box, predict_depth

Lens = tuple[float, float, float, float]
POINTS = CORE[::3].copy()
_SPREAD = 0.002  # metres to each side of a point over which it is read
_SCALES = np.array([0.012, 0.006, 0.004, 0.004, 0.004])  # metres of error that count, by round
_SHADE_IN_METRES = 0.06  # an error of the face's mean brightness counts as so much in depth
_FAR_OFF = 0.06  # metres; depth that is further from a point is of something else
_PLAIN = 0.05  # an image with less contrast says nothing of who it is
_FEWEST = 40  # points
_NO_IMAGE, _IDENTITY = np.empty((0, 0), np.float32), np.eye(4)
_HEIGHT, _SHADE = range(2)


@dataclass(frozen=True, eq=False)
class Imprint:
    points: Array  # Nx6 in face coordinates: where each was measured, and the mean face's normal
    shades: Array  # theirs at that time, against the face's mean
    origin: Array  # the face's pose at that time
    pose: Array  # in the latest frame
    seen: Array  # 2xN in that frame: the surface's height over each point, and its shade; or NaN
    age: int = 0  # frames since it was taken

    @classmethod
    def take(cls, frame: Frame, pose: Array) -> "Imprint":
        points = _measured(frame.depth, frame.camera.intrinsics, pose, POINTS)
        seen = _lay(*_images(frame, pose), points, np.zeros(len(points)), pose, _SCALES[:0])
        return cls(points, seen[_SHADE], pose, pose, seen)

    def laid_on(self, frame: Frame, start: Array) -> "Imprint":
        """The face is within about a centimetre of the pose `start` in `frame`."""
        pose = start.copy()
        seen = _lay(*_images(frame, start), self.points, self.shades, pose, _SCALES)
        return Imprint(self.points, self.shades, self.origin, pose, seen, self.age + 1)

    def change_from(self, earlier: "Imprint") -> "Change":
        return Change(*_compare(earlier.seen, self.seen))


@dataclass(frozen=True)
class Change:
    """Between two frames on which one imprint was laid."""

    kept: float  # the share of the points that both show, of those that either does
    height: float  # root mean square, in metres
    shade: float  # the same, in the log of the brightness
    contrast: float  # the spread of that log over the face, in the plainer frame; 0 with no image

    @property
    def same_place(self) -> bool:
        return self.kept > 0.8 and self.shade < max(0.06, 0.5 * self.contrast)

    @property
    def same_face(self) -> bool:
        """Two people differ by at least 0.07 in shade, a third of the contrast, and 1.4 mm."""
        if self.contrast > _PLAIN:
            alike = self.shade < min(0.055, 0.25 * self.contrast) and self.height < 0.007
        else:
            alike = self.shade < 0.045 and self.height < 0.001
        return alike and self.kept > 0.9

    @property
    def other_shades(self) -> bool:
        return self.shade > max(0.055, 0.3 * self.contrast)


def _images(frame: Frame, pose: Array) -> tuple[Array, Lens, Array, Lens, Array]:
    """The depth and its lens; a grey image and its lens; and the way from the one to the other."""
    depth = frame.depth, frame.camera.intrinsics
    if frame.intensity is not None:
        pixels, camera, mount = frame.intensity, frame.camera, _IDENTITY
    elif picture := frame.picture:
        pixels, camera, mount = picture.pixels, picture.camera, picture.from_depth
        pose = mount @ pose
    else:
        return *depth, _NO_IMAGE, depth[1], _IDENTITY
    n = max(int(_SPREAD * camera.fx / max(pose[2, 3], 0.1)), 1)
    if n == 1 and pixels.ndim == 2:
        return *depth, pixels, camera.intrinsics, mount
    x, y, width, height = head_box(camera, pose, 0.11)
    left, top = max(x, 0), max(y, 0)
    part = pixels[top : max(y + height, 0), left : max(x + width, 0)]
    rows, columns = part.shape[0] // n, part.shape[1] // n
    if not rows * columns:
        return *depth, _NO_IMAGE, depth[1], _IDENTITY
    part = part[: rows * n, : columns * n]
    grey = cv2.cvtColor(part, cv2.COLOR_RGB2GRAY) if part.ndim == 3 else part
    small = cv2.resize(grey, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    fx, fy, cx, cy = camera.intrinsics
    lens = fx / n, fy / n, (cx - left + 0.5) / n - 0.5, (cy - top + 0.5) / n - 0.5
    return *depth, small, lens, mount


@kernel
def _measured(depth: Array, lens: Lens, pose: Array, surface: Array) -> Array:
    """The points of `surface` that are in view, each moved along its ray to the depth there."""
    rows = predict_depth(depth, lens, pose, surface)
    points, count = np.empty((len(rows), 6)), 0
    for i in range(len(rows)):
        u, v, z, at = rows[i, 0], rows[i, 1], rows[i, 2], int(rows[i, 4])
        seen = _depth_at(depth, u, v, _SPREAD * lens[0] / z, z)
        if seen > 0:
            ray = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
            for k in range(3):
                along = pose[0, k] * ray[0] + pose[1, k] * ray[1] + pose[2, k]
                points[count, k] = surface[at, k] + (seen - z) * along
                points[count, 3 + k] = surface[at, 3 + k]
            count += 1
    return points[:count]


@kernel
def _lay(
    depth: Array,
    lens: Lens,
    image: Array,
    image_lens: Lens,
    mount: Array,
    points: Array,
    shades: Array,
    pose: Array,
    scales: Array,
) -> Array:
    """Move `pose` in place until `points` fit, and return what is seen at them."""
    count = len(points)
    seen, slopes = np.empty((2, count)), np.zeros((count, 3))
    rows = np.empty((7, 2 * count), np.float32)
    settled = False
    for turn in range(len(scales) + 1):
        _read_heights(depth, lens, points, pose, seen[_HEIGHT])
        _read_shades(image, image_lens, points, _composed(mount, pose), seen[_SHADE], slopes)
        if settled or turn == len(scales):
            break
        for i in range(count):
            normal = -points[i, 3], -points[i, 4], -points[i, 5]
            _fill(rows, i, points, i, normal, seen[_HEIGHT, i], 1.0, scales[turn])
            slope, error = (slopes[i, 0], slopes[i, 1], slopes[i, 2]), seen[_SHADE, i] - shades[i]
            _fill(rows, count + i, points, i, slope, error, _SHADE_IN_METRES, scales[turn])
        step, motion = _step(rows), np.eye(4)
        advance(motion, step, 0.15, 0.03)
        moved = _composed(pose, motion)
        size = 0.0
        for k in range(3):
            size += (0.05 * step[k]) ** 2 + step[3 + k] ** 2
            for j in range(4):
                pose[k, j] = moved[k, j]
        settled = size < 0.0005**2
    return seen


@kernel
def _fill(
    rows: Array,
    column: int,
    points: Array,
    i: int,
    slope: tuple[float, float, float],
    error: float,
    unit: float,
    scale: float,
) -> None:
    """One weighted row of the Jacobian, and its error. It grows by `slope` as point `i` moves."""
    known = not math.isnan(error)
    error = error if known else 0.0
    weight = known * unit / math.sqrt(1 + (unit * error / scale) ** 2)
    x, y, z = points[i, 0], points[i, 1], points[i, 2]
    a, b, c = weight * slope[0], weight * slope[1], weight * slope[2]
    rows[0, column], rows[1, column], rows[2, column] = y * c - z * b, z * a - x * c, x * b - y * a
    rows[3, column], rows[4, column], rows[5, column], rows[6, column] = a, b, c, weight * error


@kernel
def _step(rows: Array) -> Array:
    normal = np.zeros((7, 7))
    for a in range(7):
        for b in range(min(a + 1, 6)):
            total = np.float32(0)
            for i in range(rows.shape[1]):
                total += rows[a, i] * rows[b, i]
            normal[a, b] = total
    for k in range(6):  # damping holds still whatever a plain surface leaves free
        normal[k, k] += 0.05**2 if k < 3 else 1.0
    return solve(normal, normal[6, :6])


@kernel
def _composed(first: Array, second: Array) -> Array:
    product = np.zeros((4, 4))
    for i in range(4):
        for j in range(4):
            for k in range(4):
                product[i, j] += first[i, k] * second[k, j]
    return product


@kernel
def _read_heights(depth: Array, lens: Lens, points: Array, pose: Array, heights: Array) -> None:
    reach = _SPREAD * lens[0] / max(pose[2, 3], 0.1)
    for i in range(len(points)):
        x, y, z = apply(pose, points[i, 0], points[i, 1], points[i, 2])
        seen = _depth_at(depth, x / z * lens[0] + lens[2], y / z * lens[1] + lens[3], reach, z)
        facing = 0.0
        for k in range(3):
            facing += points[i, 3 + k] * (pose[0, k] * x + pose[1, k] * y + pose[2, k] * z)
        heights[i] = (seen / z - 1) * facing if seen > 0 else np.nan


@kernel
def _depth_at(depth: Array, u: float, v: float, reach: float, about: float) -> float:
    """Between four pixels about `reach` from `u`, `v`, of those that are `about` so far; or 0."""
    span = max(int(2 * reach), 1)
    u, v = u - (span - 1) / 2, v - (span - 1) / 2
    if not (0 <= u < depth.shape[1] - span and 0 <= v < depth.shape[0] - span):
        return 0.0
    i, j = int(u), int(v)
    right, down = (u - i + (span - 1) / 2) / span, (v - j + (span - 1) / 2) / span
    total = weights = 0.0
    for row in range(2):
        for column in range(2):
            z = depth[np.uint32(j + row * span), np.uint32(i + column * span)]
            weight = (right if column else 1 - right) * (down if row else 1 - down)
            weight *= (z > 0) & (abs(z - about) < _FAR_OFF)
            total, weights = total + weight * z, weights + weight
    return total / weights if weights > 0.25 else 0.0


@kernel
def _read_shades(
    image: Array, lens: Lens, points: Array, pose: Array, shades: Array, slopes: Array
) -> None:
    """Each point's brightness against the mean of all, and its gradient in face coordinates."""
    reach = max(_SPREAD * lens[0] / max(pose[2, 3], 0.1), 0.5)
    total, count = 0.0, 0
    for i in range(len(points)):
        x, y, z = apply(pose, points[i, 0], points[i, 1], points[i, 2])
        u, v = x / z * lens[0] + lens[2], y / z * lens[1] + lens[3]
        shades[i] = np.nan
        if reach < u < image.shape[1] - 1.01 - reach and reach < v < image.shape[0] - 1.01 - reach:
            left, right = _between(image, u - reach, v), _between(image, u + reach, v)
            above, below = _between(image, u, v - reach), _between(image, u, v + reach)
            shades[i] = (left + right + above + below) / 4
            total, count = total + shades[i], count + 1
            a, b = (right - left) * lens[0], (below - above) * lens[1]
            c = -(a * x + b * y) / z
            for k in range(3):
                slopes[i, k] = (pose[0, k] * a + pose[1, k] * b + pose[2, k] * c) / (2 * reach * z)
    gain = count / total if total > 0 else 0.0
    for i in range(len(points)):
        shades[i] *= gain
        for k in range(3):
            slopes[i, k] = 0.0 if math.isnan(shades[i]) else slopes[i, k] * gain


@kernel
def _between(image: Array, u: float, v: float) -> float:
    i, j, one = np.uint32(u), np.uint32(v), np.uint32(1)
    right, down = u - i, v - j
    upper = image[j, i] + right * (image[j, i + one] - image[j, i])
    lower = image[j + one, i] + right * (image[j + one, i + one] - image[j + one, i])
    return float(upper + down * (lower - upper))


@kernel
def _compare(before: Array, now: Array) -> tuple[float, float, float, float]:
    either = both = lit = 0
    height = a = b = aa = bb = ab = 0.0
    for i in range(before.shape[1]):
        either += not (math.isnan(before[_HEIGHT, i]) and math.isnan(now[_HEIGHT, i]))
        rise = now[_HEIGHT, i] - before[_HEIGHT, i]
        if not math.isnan(rise):
            both, height = both + 1, height + min(rise * rise, 0.015**2)
        if not math.isnan(before[_SHADE, i] + now[_SHADE, i]):
            # The offset keeps the noise of black hair from counting for much.
            old = math.log(max(before[_SHADE, i], 0.0) + 0.2)
            new = math.log(max(now[_SHADE, i], 0.0) + 0.2)
            lit, a, b = lit + 1, a + old, b + new
            aa, bb, ab = aa + old * old, bb + new * new, ab + old * new
    if both < _FEWEST:
        return 0.0, math.inf, math.inf, 0.0
    if lit < _FEWEST:
        return both / either, math.sqrt(height / both), 0.0, 0.0
    aa, bb, ab = aa - a * a / lit, bb - b * b / lit, ab - a * b / lit
    shade, contrast = max(aa + bb - 2 * ab, 0.0), max(min(aa, bb), 0.0)
    return (
        both / either,
        math.sqrt(height / both),
        math.sqrt(shade / lit),
        math.sqrt(contrast / lit),
    )
