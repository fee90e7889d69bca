"""From a detector's box to a face's landmarks and pose, at any angle up to full profile."""

import math

import cv2
import numpy as np

from face3d.frame import Array, Camera, Frame, Sample
from face3d.geometry import anchors
from face3d.geometry.rigid import make_pose, towards, transform
from face3d.models import weights
from face3d.models.network import run_network
from face3d.photos.perspective import POSE, robust, slopes, stepped
from face3d.photos.shapes import PhotoFace
from face3d.photos.window import CENTRE, SIDE, SIZE, network_input, window
from face3d.registration.mean_face import head_box

with np.load(weights.FOLDER / "landmarks.npz") as _file:
    VERTICES: Array = _file["vertices"]  # of the head model
    POINTS: Array = _file["points"]  # on the mean face
    MIRROR: Array = _file["mirror"]  # each one's opposite number
    _MODES: Array = _file["modes"]

_BOX_TO_WINDOW = 1.25  # a detector's box reaches from the forehead to the chin
_NEAREST = 0.1  # metres
# Metres, in profile and from the front. The network is less sure of a face that is upside down, or
# of no face.
_MOST_SPREAD = 0.004, 0.0028


def locate(
    frame: Frame, box: tuple[float, float, float, float], roll: float = 0.0
) -> PhotoFace | None:
    """None if there is no face in `box` after all. `roll` is in radians, clockwise."""
    x, y, width, height = box
    centre = np.array([x + width / 2, y + height / 2])
    points, spread = _look(frame, window(centre, _BOX_TO_WINDOW * max(width, height), roll))
    return follow(frame, _pose(frame.camera, points, spread))


def posed_on(frame: Frame, five: Array) -> PhotoFace | None:
    """The mean face on a detector's five points, where harsh light or a hat defeats the network."""
    pose = _rough_pose(
        frame.camera, five, np.ones(5), anchors.locate(anchors.EYES_NOSE_AND_MOUTH, POINTS)
    )
    return _cropped(_mean_face(frame, pose)) if pose[2, 3] > _NEAREST else None


def follow(frame: Frame, pose: Array) -> PhotoFace | None:
    """The face that is about at `pose`."""
    lens = frame.camera
    if not pose[2, 3] > _NEAREST:
        return None
    view = _upright_window(lens, pose)
    # The network's errors differ between a picture and its mirror image.
    mirrored = view @ np.array([[-1, 0, SIZE - 1], [0, 1, 0], [0, 0, 1]])
    (points, spread), (others, theirs) = _look(frame, view), _look(frame, mirrored)
    points, spread = (points + others[MIRROR]) / 2, (spread + theirs[MIRROR]) / 2
    pose = _pose(lens, points, spread)
    most = np.interp(Sample(frame, pose).view[2], (0.3, 0.8), _MOST_SPREAD)
    if not (np.median(spread) * pose[2, 3] / lens.fx < most and pose[2, 3] > _NEAREST):
        return None
    return _cropped(PhotoFace(frame, points, spread, pose))


def face_of(sample: Sample) -> PhotoFace:
    """The face in a photo's sample. If it is lost, it is the mean face at the sample's pose."""
    return follow(sample.frame, sample.pose) or _mean_face(sample.frame, sample.pose)


def _mean_face(frame: Frame, pose: Array) -> PhotoFace:
    spread = np.full(len(POINTS), _MOST_SPREAD[0] * frame.camera.fx / pose[2, 3])
    return PhotoFace(frame, frame.camera.project(transform(pose, POINTS)), spread, pose)


def _cropped(face: PhotoFace) -> PhotoFace | None:
    lens = face.frame.camera
    crop = face.frame.crop(head_box(lens, face.pose))
    points = face.points + np.array([crop.camera.cx - lens.cx, crop.camera.cy - lens.cy])
    return PhotoFace(crop, points, face.spread, face.pose) if crop.depth.size else None


def _upright_window(lens: Camera, pose: Array) -> Array:
    middle, above = transform(pose, CENTRE + np.array([[0, 0, 0], [0, 0.05, 0]]))
    across, up = lens.project(above) - lens.project(middle)
    pixels = SIDE * lens.fx * np.linalg.norm(middle) / middle[2] ** 2
    return window(lens.project(middle), pixels, math.atan2(across, -up))


def _warped(picture: Array, to_picture: Array) -> Array:
    """A square cut from `picture` through a 2x3 map, without aliasing."""
    zoom = math.hypot(*to_picture[:, 0])
    fine = min(math.ceil(zoom / 1.3), 6)
    to_picture = (
        to_picture @ np.array([[1, 0, (1 - fine) / 2], [0, 1, (1 - fine) / 2], [0, 0, fine]]) / fine
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(
        picture, to_picture, (fine * SIZE,) * 2, None, flags, cv2.BORDER_REPLICATE
    )
    return np.asarray(cv2.resize(large, (SIZE, SIZE), interpolation=cv2.INTER_AREA))


def _look(frame: Frame, view: Array) -> tuple[Array, Array]:
    assert frame.colour is not None
    found = run_network("landmarks", network_input(_warped(frame.colour, view))[None])[0]
    return found[:, :2] @ view[:, :2].T + view[:, 2], found[:, 2] * math.hypot(*view[:, 0])


def _pose(lens: Camera, points: Array, spread: Array) -> Array:
    """A few modes of shape are fitted too, so that a long face is not taken for a near one."""
    pose, shape = _rough_pose(lens, points, spread), np.zeros(len(_MODES))
    both, axes = np.repeat(np.arange(len(points)), 2), np.tile(np.eye(2), (len(points), 1))
    prior = np.r_[np.full(POSE, 1e-6), np.full(len(shape), 6.0)]
    for _ in range(3):
        face = POINTS + np.tensordot(shape, _MODES, 1)
        residuals = (lens.project(transform(pose, face)) - points).ravel()
        by_point, by_pose = slopes(lens, pose, face[both], axes)
        rows = np.column_stack(
            [by_pose[:, :POSE], np.einsum("nk,mnk->nm", by_point, _MODES[:, both])]
        )
        weighted = rows.T * robust(residuals, spread[both])
        gradient = weighted @ residuals + prior * np.r_[np.zeros(POSE), shape]
        step = -np.linalg.solve(weighted @ rows + np.diag(prior), gradient)
        pose, shape = stepped(pose, step[:POSE]), shape + step[POSE:]
    return pose


def _rough_pose(lens: Camera, points: Array, spread: Array, face: Array = POINTS) -> Array:
    """As if the face were far off, where a camera is a linear map."""
    rays = lens.unproject(points[:, 0], points[:, 1], np.ones(len(points)))
    aim = towards(rays.mean(axis=0))
    rays = rays @ aim
    rows = np.column_stack([face - CENTRE, np.ones(len(points))]) / spread[:, None]
    linear = np.linalg.lstsq(rows, rays[:, :2] / rays[:, 2:] / spread[:, None], rcond=None)[0]
    u, zoom, vt = np.linalg.svd(linear[:3].T, full_matrices=False)
    rotation = aim @ np.vstack([u @ vt, np.cross(*(u @ vt))])
    return make_pose(
        rotation, aim @ np.append(linear[3], 1) / (zoom.mean() + 1e-9) - rotation @ CENTRE
    )
