"""A photo as a sample: plain, or with the depth and infrared that a ToF camera might have seen."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from face3d.frame import Array, Frame, Sample
from face3d.geometry.light import fit_light, harmonics, to_linear
from face3d.geometry.mesh import vertex_normals
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.geometry.rigid import transform
from face3d.photos.perspective import shrunk
from face3d.photos.shapes import PhotoFace
from face3d.photos.skin import open_eyes, plain_skin
from face3d.registration.cylinder import COLUMNS, ROWS
from face3d.registration.maps import MEAN_POINTS

_FINEST = 0.0012  # metres a pixel; it is what the embedding can use
_CONTRAST = 0.65  # the power of red reflectance that comes closest to infrared's
_SKIN_COUNTS, _GLOSS = 1000.0, 0.15
_MEAN = MEAN_POINTS[::2, ::2].reshape(-1, 3).copy()
_MEAN_TRIANGLES = grid_triangles(ROWS // 2, COLUMNS // 2)
_draped: WeakKeyDictionary[Sample, Sample] = WeakKeyDictionary()


def photo_look(face: PhotoFace) -> Sample:
    """Its colour alone, no finer than matching can use."""
    return Sample(shrunk(face.frame, face.pose, _FINEST), face.pose)


def draped(sample: Sample) -> Sample:
    """For what needs a surface: colour alone is laid on the mean face. Any other sample is kept."""
    if not sample.is_photo or sample.frame.intensity is not None:
        return sample
    if sample not in _draped:
        _draped[sample] = photo_sample(sample.frame, sample.pose, _MEAN, _MEAN_TRIANGLES)
    return _draped[sample]


def photo_sample(frame: Frame, pose: Array, vertices: Array, triangles: Array) -> Sample:
    frame = shrunk(frame, pose, _FINEST)
    assert frame.colour is not None
    seen = transform(pose, vertices)
    normals = vertex_normals(seen, triangles)
    rows = [
        frame.camera.project(seen),
        1 / seen[:, 2],
        normals,
        plain_skin(vertices),
        open_eyes(vertices),
    ]
    drawn = np.zeros((*frame.depth.shape, 6), np.float32)
    rasterise(np.column_stack(rows).astype(np.float32), triangles, drawn)
    head = drawn[..., 0] > 0
    depth = np.zeros_like(frame.depth)
    depth[head] = np.round(1 / drawn[head, 0], 4)
    intensity = _infrared(frame.colour, head, drawn[head], depth)
    return Sample(replace(frame, depth=depth, intensity=intensity), pose)


def _infrared(colour: Array, head: Array, drawn: Array, depth: Array) -> Array:
    """The red channel, with the photo's light exchanged for a lamp beside the lens.

    What lies round the head goes dark, as it would in that lamp, so no backdrop is compared.
    """
    image = np.zeros(head.shape, np.float32)
    normals, skin, eyes = drawn[:, 1:4], drawn[:, 4] > 0.5, drawn[:, 5]
    if skin.sum() < 30:
        return image
    red, thin = np.log(to_linear(colour[head, 0])), max(int(skin.sum()) // 600, 1)
    light = fit_light(normals[skin][::thin], red[skin][::thin]).astype(np.float32)
    # In infrared nothing on a face is much brighter than skin, and the whites of the eyes are dark.
    albedo = np.exp(_CONTRAST * np.minimum(red - harmonics(normals) @ light, 0.2 - eyes))
    facing = np.clip(-normals[:, 2], 0.03, 1)
    lamp = (facing**0.8 + _GLOSS * facing**24) * (depth[head].min() / depth[head]) ** 2
    image[head] = _SKIN_COUNTS * albedo * lamp
    return np.asarray(cv2.max(image.round(), 0.03 * _SKIN_COUNTS))
