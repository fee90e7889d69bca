"""What a camera sees, as a cloud that is small enough to send over Wi-Fi."""

import math
from collections.abc import Sequence

import numpy as np

from face3d.face import Face
from face3d.frame import Array, Frame
from face3d.photos.sample import draped
from face3d.views.registered import colours_of

_POINTS = 10_000


def scene(frame: Frame, faces: Sequence[Face]) -> tuple[Array, Array]:
    """Points and their colours. A colour camera has only its faces, laid on the mean face."""
    parts = [frame] if frame.colour is None else [draped(face.sample).frame for face in faces]
    clouds = [_thinned(part, _POINTS / len(parts)) for part in parts]
    points, colours = zip((np.zeros((0, 3)),) * 2, *clouds, strict=True)
    return np.concatenate(points), np.concatenate(colours)


def _thinned(frame: Frame, most: float) -> tuple[Array, Array]:
    step = math.ceil(math.sqrt(frame.depth.size / most))
    rows, columns = np.nonzero(frame.depth[::step, ::step] > 0)
    v, u = step * rows, step * columns
    return frame.camera.unproject(u, v, frame.depth[v, u]), colours_of(frame, (v, u))
