"""Structure from motion: a face measured from photos that are a few degrees apart."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Sample
from face3d.geometry.rigid import best_fit, invert, transform
from face3d.photos.landmarks import POINTS
from face3d.photos.perspective import shrunk
from face3d.photos.shapes import PhotoFace, Surface
from face3d.reconstruction.sfm.bundle import adjust, misses, triangulate
from face3d.reconstruction.sfm.features import Tracks, features_of, groups, matched, tracks_of
from face3d.reconstruction.sfm.surface import Pairs, surface_of
from face3d.registration.mean_face import HEAD_RADIUS

logger = logging.getLogger(__name__)
# Degrees between two views that are compared, and between the outermost two.
_NARROWEST_STEP, _WIDEST_STEP, _LEAST_SPAN = 3.0, 25.0, 10.0
_FINEST = 0.0005  # metres a pixel
_WORST_MISS = (3.0, 1.0)  # pixels, after each round of adjustment
_FEWEST_POINTS = 20


@dataclass(frozen=True, eq=False)
class Structure:
    surface: Surface
    faces: list[PhotoFace]  # those that were used, with their poses and lenses adjusted
    points: Array  # Nx3, the triangulated features


def reconstruct(faces: Sequence[PhotoFace]) -> Structure:
    """Photos that match none of the others are named in a warning, and left out."""
    if len(faces) < 2:
        raise _refusal("structure from motion cannot work from a single photo")
    _check_span(faces)
    cameras = np.array([(face.frame.camera.guessed, face.frame.camera.fx) for face in faces])
    faces = [_shrunk(face) for face in faces]
    kept, pairs, tracks = _tracked(faces)
    faces = [faces[index] for index in kept]
    lenses = np.unique(cameras[kept].round(), axis=0, return_inverse=True)[1].ravel()
    for worst in _WORST_MISS:
        _check_span(faces)
        near = np.linalg.norm(triangulate(faces, tracks), axis=1) < HEAD_RADIUS
        faces = adjust(faces, lenses, tracks := tracks.only(near[tracks.points]))
        errors = np.linalg.norm(misses(faces, tracks, triangulate(faces, tracks)), axis=1)
        tracks = tracks.only(errors < worst)
        if len(np.unique(tracks.points)) < _FEWEST_POINTS:
            raise _refusal("the views are too far apart, or too unlike: few features agree")
    faces, landmarks = _in_face_coordinates(faces)
    points = triangulate(faces, tracks)
    return Structure(surface_of(faces, pairs, points, landmarks), faces, points)


def _refusal(cause: str) -> Face3dError:
    advice = "take photos about 10 degrees apart with one expression, or use --method model"
    return Face3dError(f"{cause}; {advice}")


def _shrunk(face: PhotoFace) -> PhotoFace:
    frame = shrunk(face.frame, face.pose, _FINEST)
    zoom = frame.camera.fx / face.frame.camera.fx
    return PhotoFace(frame, (face.points + 0.5) * zoom - 0.5, face.spread * zoom, face.pose)


def _tracked(faces: Sequence[PhotoFace]) -> tuple[list[int], Pairs, Tracks]:
    """The largest group of photos that features join, its matching pairs, and the tracks."""
    steps = np.triu(_angles(faces))
    close = np.argwhere((steps >= _NARROWEST_STEP) & (steps <= _WIDEST_STEP)).tolist()
    if not close:
        step = steps[steps >= _NARROWEST_STEP].min()
        raise _refusal(f"the views are too far apart: the closest differ by {step:.0f} degrees")
    features = [features_of(face) for face in faces]
    matches = {(a, b): m for a, b in close if len(m := matched(features[a], features[b]))}
    if not matches:
        raise _refusal("the views are too far apart, or too blurred, for any two to match")
    group = groups(np.array(list(matches)), len(faces))
    kept = np.flatnonzero(group == np.bincount(group).argmax()).tolist()
    for index in sorted(set(range(len(faces))) - set(kept)):
        label = faces[index].frame.label
        logger.warning("left out %s: its view is too far from the others, or too unlike", label)
    matches = {(kept.index(a), kept.index(b)): m for (a, b), m in matches.items() if a in kept}
    return kept, list(matches), tracks_of([features[index] for index in kept], matches)


def _angles(faces: Sequence[PhotoFace]) -> Array:
    """Degrees between each two views."""
    views = np.array([Sample(face.frame, face.pose).view for face in faces])
    return np.asarray(np.degrees(np.arccos((views @ views.T).clip(-1, 1))))


def _check_span(faces: Sequence[PhotoFace]) -> None:
    if (span := _angles(faces).max()) < _LEAST_SPAN:
        raise _refusal(f"the photos that match lie within {span:.0f} degrees, which shows no depth")


def _in_face_coordinates(faces: Sequence[PhotoFace]) -> tuple[list[PhotoFace], Array]:
    """Also the triangulated landmarks. Photos show no size, so these are given the mean face's."""
    count = len(POINTS)
    landmarks = Tracks(
        np.tile(np.arange(count), len(faces)),
        np.repeat(np.arange(len(faces)), count),
        np.concatenate([face.points for face in faces]),
    )
    found = triangulate(faces, landmarks, np.concatenate([face.spread for face in faces]) ** -2.0)
    scale = float(np.sqrt(POINTS.var(axis=0).sum() / found.var(axis=0).sum()))
    to_face = best_fit(found * scale, POINTS)
    poses = [face.pose.copy() for face in faces]
    for pose in poses:
        pose[:3, 3] *= scale
    moved = [replace(f, pose=pose @ invert(to_face)) for f, pose in zip(faces, poses, strict=True)]
    return moved, transform(to_face, found * scale)
