"""The face turned halfway towards the camera in 3D, as a chip for a 2D face embedding.

The embedding knows no profiles, and a face that is turned all the way to the front is half
guesswork. Halfway suits it better than either.
"""

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.jit import kernel
from face3d.matching.chip import exposed, similarity
from face3d.matching.embedder import Embedder
from face3d.raster import grid_triangles, rasterise
from face3d.registration.cylinder import COLUMNS, ROWS, roll_up
from face3d.registration.maps import RELIEF, WEIGHT, shading
from face3d.registration.mean_face import LANDMARKS, UNROLLED
from face3d.registration.rigid import apply, make_pose, transform, turn, view_angles

_PIVOT = np.array([0.0, 0.02, -0.03])  # stays in its place in the chip
_BACKDROP = -0.1  # metres; hair and whatever else lies round the face is put at this z
_MESH = np.s_[::2, ::2]
_NORMALS = UNROLLED[_MESH][..., 1:].reshape(-1, 3).astype(float)


def portrait(
    sample: Sample, maps: Array, embedder: Embedder, angles: tuple[float, float] | None = None
) -> Array | None:
    """None without intensity, or when the face is unlit. `angles` chooses another yaw and pitch."""
    frame = sample.frame
    if frame.intensity is None or not frame.intensity.size:
        return None
    yaw, pitch = view_angles(sample.pose)
    rotation = turn(*(angles or (yaw / 2, pitch / 2)))
    to_view = make_pose(rotation, _PIVOT - rotation @ _PIVOT)
    # The surface is smooth, so it is drawn at half the chip's size.
    side = embedder.size // 2
    cells = (embedder.landmarks + 0.5) * side / embedder.size - 0.5
    (zoom, _, left), (_, _, top) = similarity(embedder.anchors(LANDMARKS)[:, :2] * (1, -1), cells)

    # The lamp moves with the camera, so the face is lit again from the new view.
    relight = shading(_NORMALS @ rotation[2]) / shading(_NORMALS @ sample.view)
    # From the face to the chip's cells, and a nearness that is above 0.
    to_cells = make_pose(np.diag([zoom, -zoom, 1.0]), (left, top, 1.0)) @ to_view
    vertices = np.column_stack([transform(to_cells, _surface(maps)), relight.astype(np.float32)])
    drawn = np.empty((side, side, 2), np.float32)
    drawn[..., 0], drawn[..., 1] = 1 + _BACKDROP, 1
    rasterise(vertices, grid_triangles(ROWS // 2, COLUMNS // 2), drawn)
    nearness, gain = cv2.split(cv2.GaussianBlur(drawn, (0, 0), 0.9))

    pixels = _seen_at(nearness, sample.pose @ np.linalg.inv(to_cells), frame.camera.intrinsics)
    size, image = (embedder.size,) * 2, frame.intensity
    if (shrink := 1 / (2 * zoom * sample.pixel_size)) > 1.3:  # it would alias
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * shrink)
    places = cv2.resize(pixels, size)
    chip = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return exposed(chip * cv2.resize(gain, size))


def _surface(maps: Array) -> Array:
    """The face's own smoothed shape. What is hidden follows the other side, or else the mean."""
    sums = np.stack([maps[RELIEF] * maps[WEIGHT], maps[WEIGHT]], axis=-1)
    relief, weight = cv2.split(cv2.GaussianBlur(sums + 0.1 * sums[:, ::-1], (0, 0), 1.5))
    return roll_up(UNROLLED[..., 0] + relief / (weight + 0.01))[_MESH].reshape(-1, 3)


@kernel
def _seen_at(nearness: Array, to_camera: Array, lens: tuple[float, float, float, float]) -> Array:
    """The pixel in the frame that each cell shows."""
    pixels = np.empty((*nearness.shape, 2), np.float32)
    for v in range(nearness.shape[0]):
        for u in range(nearness.shape[1]):
            x, y, z = apply(to_camera, u, v, nearness[v, u])
            pixels[v, u, 0], pixels[v, u, 1] = x / z * lens[0] + lens[2], y / z * lens[1] + lens[3]
    return pixels
