"""SIFT features on the face, matched between close views, checked by RANSAC, joined in tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from face3d.frame import Array
from face3d.photos.shapes import PhotoFace
from face3d.reconstruction.sfm.grid import FACE, drawn, facing
from face3d.registration.maps import MEAN_POINTS

Matches = dict[tuple[int, int], Array]  # for two photos, Nx2 indices of their features

FEWEST_MATCHES = 12
_MOST_FEATURES = 1500
_CONTRAST = 0.004  # a tenth of SIFT's usual floor: skin has little
_REACH = 0.02  # metres on the face within which a feature's match is looked for
_RATIO = 0.8  # of the best match's distance to the second best's
_SLACK = 0.8  # pixels off the epipolar line


@dataclass(frozen=True, eq=False)
class Features:
    pixels: Array  # Nx2
    rays: Array  # Nx2, at a depth of 1
    places: Array  # Nx3, where each would lie on the mean face
    descriptors: Array  # Nx128, of length 1
    focal: float


@dataclass(frozen=True, eq=False)
class Tracks:
    """A row for each time that a point is seen."""

    points: Array  # its number, from 0 with no gaps
    photos: Array
    pixels: Array

    def only(self, kept: Array) -> "Tracks":
        """Those rows, less the points that are then seen only once."""
        kept = kept & (np.bincount(self.points, kept)[self.points] >= 2)
        points = np.unique(self.points[kept], return_inverse=True)[1]
        return Tracks(points, self.photos[kept], self.pixels[kept])


def features_of(face: PhotoFace) -> Features:
    """Of the face alone: the room and the shoulders move otherwise when a head turns."""
    usable = FACE & (facing(face, MEAN_POINTS) > 0.25)
    image = drawn(face, MEAN_POINTS, np.dstack([usable, MEAN_POINTS]))
    grey, lens = cv2.cvtColor(face.frame.colour, cv2.COLOR_RGB2GRAY), face.frame.camera
    sift = cv2.SIFT_create(0, 5, _CONTRAST, 15, 1.3, enable_precise_upscale=True)
    found = sift.detect(grey, (image[..., 1] > 0.5).astype(np.uint8))
    # Each is turned as the head is, which is surer than SIFT's own guess at an angle.
    upright = np.degrees(np.arctan2(face.pose[1, 1], face.pose[0, 1])) % 360
    found = sorted({point.pt: point for point in found}.values(), key=lambda p: -p.response)
    for point in found:
        point.angle = upright
    found, descriptors = sift.compute(grey, found[:_MOST_FEATURES])
    pixels = np.array([point.pt for point in found]).reshape(-1, 2)
    descriptors = np.zeros((0, 128)) if descriptors is None else descriptors
    columns, rows = np.rint(pixels).astype(int).T
    return Features(
        pixels,
        (pixels - (lens.cx, lens.cy)) / (lens.fx, lens.fy),
        image[rows, columns, 2:],
        np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9)),
        lens.fx,
    )


def matched(a: Features, b: Features) -> Array:
    """Nx2 indices of the matches that one motion of the camera explains; none if they are few."""
    none = np.zeros((0, 2), int)
    if min(len(a.pixels), len(b.pixels)) < FEWEST_MATCHES:
        return none
    squared = 2 - 2 * a.descriptors @ b.descriptors.T
    squared[cdist(a.places, b.places) > _REACH] = 2
    first, best = np.arange(len(squared)), squared.argmin(axis=1)
    nearest, second = np.partition(squared, 1, axis=1)[:, :2].T
    clear = (nearest < _RATIO**2 * np.minimum(second, 0.5)) & (squared.argmin(0)[best] == first)
    pairs = np.column_stack([first, best])[clear]
    if len(pairs) < FEWEST_MATCHES:
        return none
    rays, slack = (a.rays[pairs[:, 0]], b.rays[pairs[:, 1]]), _SLACK / min(a.focal, b.focal)
    _, inliers = cv2.findEssentialMat(*rays, np.eye(3), cv2.RANSAC, 0.999, slack)
    enough = inliers is not None and inliers.sum() >= FEWEST_MATCHES
    return pairs[inliers.ravel() > 0] if enough else none


def groups(pairs: Array, count: int) -> Array:
    """For each of `count` things, the number of the group that `pairs` (Nx2) join it to."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.reshape(-1, 2).T)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def tracks_of(features: Sequence[Features], matches: Matches) -> Tracks:
    counts = [len(each.pixels) for each in features]
    starts, photos = np.cumsum([0, *counts]), np.repeat(np.arange(len(counts)), counts)
    links = np.concatenate([pairs + starts[list(two)] for two, pairs in matches.items()])
    points = groups(links, len(photos))
    # A point cannot be in two places in one photo.
    slots = points * len(counts) + photos
    pixels = np.concatenate([each.pixels for each in features])
    return Tracks(points, photos, pixels).only(np.bincount(slots)[slots] == 1)
