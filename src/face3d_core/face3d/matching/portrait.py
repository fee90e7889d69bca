"""The face turned halfway towards the camera in 3D, as a chip for a 2D face embedding.

The embedding knows no profiles, and a face that is turned all the way to the front is half
guesswork. Halfway suits it better than either.
"""

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.chip import exposed, similarity
from face3d.matching.embedder import Embedder
from face3d.raster import grid_triangles, rasterise
from face3d.registration.cylinder import COLUMNS, ROWS, roll_up
from face3d.registration.maps import RELIEF, WEIGHT, shading
from face3d.registration.mean_face import LANDMARKS, UNROLLED
from face3d.registration.rigid import invert, make_pose, transform, turn, view_angles

_PIVOT = np.array([0.0, 0.02, -0.03])  # stays in its place in the chip
_BACKDROP = -0.1  # metres; hair and whatever else lies round the face is put at this z
_MESH = np.s_[::2, ::2]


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

    x, y, z = transform(to_view, _surface(maps)).reshape(-1, 3).T
    normals = UNROLLED[_MESH][..., 1:].reshape(-1, 3)
    # The lamp moves with the camera, so the face is lit again from the new view.
    relight = shading(normals @ rotation[2]) / shading(normals @ sample.view)
    vertices = np.column_stack([left + zoom * x, top - zoom * y, 1 + z, relight])
    drawn = np.full((side, side, 2), (1 + _BACKDROP, 1), np.float32)
    rasterise(vertices.astype(np.float32), grid_triangles(ROWS // 2, COLUMNS // 2), drawn)
    nearness, gain = cv2.split(cv2.GaussianBlur(drawn, (0, 0), 0.9))

    v, u = np.indices((side, side), np.float32)
    points = np.stack([(u - left) / zoom, (top - v) / zoom, nearness - 1], axis=-1)
    pixels = frame.camera.project(transform(sample.pose @ invert(to_view), points))
    size, image = (embedder.size,) * 2, frame.intensity
    if (shrink := 1 / (2 * zoom * sample.pixel_size)) > 1.3:  # it would alias
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * shrink)
    places = cv2.resize(pixels.astype(np.float32), size)
    chip = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return exposed(chip * cv2.resize(gain, size))


def _surface(maps: Array) -> Array:
    """The face's own smoothed shape. What is hidden follows the other side, or else the mean."""
    sums = np.stack([maps[RELIEF] * maps[WEIGHT], maps[WEIGHT]], axis=-1)
    relief, weight = cv2.split(cv2.GaussianBlur(sums + 0.1 * sums[:, ::-1], (0, 0), 1.5))
    return roll_up(UNROLLED[..., 0] + relief / (weight + 0.01))[_MESH]
