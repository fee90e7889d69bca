"""Asks the colour or the infrared whether there is a face, where depth leaves that in doubt."""

import math
from dataclasses import replace

import numpy as np

from face3d.frame import Array, Frame, Picture
from face3d.geometry.light import to_srgb
from face3d.geometry.rigid import invert
from face3d.photos.landmarks import follow
from face3d.registration.mean_face import CORE, head_box, predict_depth

_MOST_SHIFT, _MOST_ZOOM = 0.12, 0.35  # metres across the view, and the log of the face's size
_REACH = 0.2  # metres from the face within which depth may be its own
_FEWEST = 60  # points


def pose_by_picture(frame: Frame, rough: Array) -> Array | None:
    """The pose of the face that an image shows at about `rough`, as far away as depth says."""
    own = None if frame.intensity is None else Picture(frame.intensity, frame.camera)
    poses = (_pose_in(picture, frame, rough) for picture in (frame.picture, own) if picture)
    return next((pose for pose in poses if pose is not None), None)


def _pose_in(picture: Picture, frame: Frame, rough: Array) -> Array | None:
    expected = picture.from_depth @ rough
    photo = _as_photo(picture, expected)
    face = None if photo is None else follow(photo, expected)
    if face is None:
        return None
    seen, zoom = face.pose.copy(), face.pose[2, 3] / expected[2, 3]
    seen[:3, 3] /= zoom
    if abs(math.log(zoom)) > _MOST_ZOOM or math.dist(seen[:3, 3], expected[:3, 3]) > _MOST_SHIFT:
        return None
    back = invert(picture.from_depth)
    rows = predict_depth(frame.depth, frame.camera.intrinsics, back @ seen, CORE)
    gaps = rows[:, 3] - rows[:, 2]
    if len(gaps := gaps[np.abs(gaps) < _REACH]) < _FEWEST:
        return None
    seen[:3, 3] *= 1 + np.median(gaps) / seen[2, 3]
    return np.asarray(back @ seen)


def _as_photo(picture: Picture, pose: Array) -> Frame | None:
    """The part of `picture` round a head. Infrared is exposed as a photo would be."""
    pixels, box = picture.pixels, head_box(picture.camera, pose, 0.25)
    # A view of one number, since a whole picture's depth would be made only to be cropped.
    whole = Frame(np.broadcast_to(np.float32(0), pixels.shape[:2]), None, picture.camera)
    if pixels.ndim == 3:
        return replace(whole, colour=pixels)
    part = replace(whole, intensity=pixels).crop(box)
    face = part.crop(head_box(part.camera, pose, 0.06)).intensity
    if part.intensity is None or face is None or not face.size:
        return None
    grey = to_srgb(part.intensity * (0.7 / max(float(np.percentile(face, 90)), 1e-12)))
    return replace(part, intensity=None, colour=np.dstack([grey.astype(np.uint8)] * 3))
