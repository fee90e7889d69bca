"""A frame that shows the mean face, on which every stage can be run before real ones come."""

import numpy as np

from face3d.frame import Array, Camera, Frame, Sample
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.geometry.rigid import FACING_CAMERA, make_pose, transform
from face3d.photos.landmarks import face_of
from face3d.photos.sample import photo_look
from face3d.registration.cylinder import COLUMNS, ROWS
from face3d.registration.maps import MEAN_POINTS
from face3d.registration.mean_face import UNROLLED


def drawn_look(colour: bool) -> Sample:
    """The mean face, as a sample from a colour camera or from a ToF camera."""
    frame, pose = mean_face_frame()
    if not colour:
        return Sample(frame, pose)
    assert frame.intensity is not None
    picture = (frame.intensity[..., None] * (0.22, 0.17, 0.14)).astype(np.uint8)
    return photo_look(face_of(Sample(Frame.of_colour(picture, frame.camera), pose)))


def mean_face_frame() -> tuple[Frame, Array]:
    """The frame, and the face's pose in it."""
    camera, pose = Camera(210.0, 210.0, 63.5, 63.5), make_pose(FACING_CAMERA, (0.0, 0.0, 0.6))
    points = transform(pose, MEAN_POINTS.reshape(-1, 3))
    shade = np.maximum(UNROLLED[..., 3].ravel(), 0.1) * 1000
    vertices = np.column_stack([camera.project(points), 1 - points[:, 2], shade])
    image = np.zeros((128, 128, 2), np.float32)
    rasterise(vertices.astype(np.float32), grid_triangles(ROWS, COLUMNS), image)
    depth = (1 - image[..., 0]) * (image[..., 0] > 0)
    return Frame(depth, image[..., 1].copy(), camera), pose
