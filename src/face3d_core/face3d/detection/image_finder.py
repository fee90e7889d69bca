"""What the 2D face detectors share: the picture they are shown, and the step from box to pose."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from face3d.detection.depth_finder import DepthFinder
from face3d.detection.finder import Detection, Finder
from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame
from face3d.geometry.anchors import Anchors, locate
from face3d.geometry.rigid import FACING_CAMERA, best_fit, difference, make_pose, towards, turn
from face3d.registration.mean_face import LANDMARKS, Fit, refine
from face3d.registration.resample import resized

FACE_WIDTH = 0.15  # metres, as detectors box it
FARTHEST = 1.6  # metres at which such a face is as small as the detector can take
_RANGE = 2.2  # metres past which nothing is searched
_MOST_PIXELS = 1_500_000
_TURNS = ((0, 0), (35, 0), (-35, 0), (0, 25), (0, -25))  # yaw and pitch to start from
_GOOD_COVERAGE = 0.9  # no other start is tried
_HEAD_COVERAGE = 0.65  # lets a doubtful box count
_SAME_FACE = 0.08  # metres


@dataclass(frozen=True, eq=False)
class FaceBox:
    box: Array  # left, top, right, bottom
    landmarks: Array | None  # 5x2, the detector's `anchors`
    score: float
    sure: bool  # if not, it counts only where depth shows a head


class ImageFinder(ABC):
    """Finds faces in the intensity image. A frame without one goes to the depth detector."""

    smallest: int  # pixels across the smallest face that the detector finds
    anchors: Anchors  # its landmarks

    @abstractmethod
    def look(self, picture: Array) -> list[FaceBox]:
        """Faces in an 8-bit grey picture."""

    def find(
        self, frame: Frame, known: Sequence[Array] = (), ruled_out: RuledOut | None = None
    ) -> list[Detection]:
        if frame.intensity is None:
            return self._depth_finder.find(frame, known, ruled_out)
        view = self._view(frame)
        if view is None:
            return []
        detections: list[Detection] = []
        for boxed in sorted(self.look(_picture(view)), key=lambda seen: -seen.score):
            fit = self._fit(frame, view, boxed)
            if fit is None or not (boxed.sure or fit.coverage >= _HEAD_COVERAGE):
                continue
            if all(difference(fit.pose, other.pose)[0] > _SAME_FACE for other in detections):
                detections.append(Detection(fit.pose, boxed.score))
        return detections

    @cached_property
    def _depth_finder(self) -> Finder:
        return DepthFinder()

    def _view(self, frame: Frame) -> Frame | None:
        """The part of `frame` that is in range, enlarged so that far faces can be found."""
        x, y, width, height = cv2.boundingRect(cv2.inRange(frame.depth, 0.1, _RANGE))
        if min(width, height) < 8:
            return None
        pad = int(0.04 * frame.camera.fx)
        part = frame.crop((x - pad, y - pad, width + 2 * pad, height + 2 * pad))
        zoom = self.smallest * FARTHEST / (FACE_WIDTH * frame.camera.fx)
        return resized(part, min(zoom, (_MOST_PIXELS / part.depth.size) ** 0.5))

    def _fit(self, frame: Frame, view: Frame, boxed: FaceBox) -> Fit | None:
        best = None
        for start in self._starts(view, boxed):
            fit = refine(frame, start)
            if best is None or fit.coverage > best.coverage:
                best = fit
            if best.coverage >= _GOOD_COVERAGE:
                break
        return best

    def _starts(self, view: Frame, boxed: FaceBox) -> list[Array]:
        left, top, right, bottom = boxed.box
        size = right - left
        middle = _surface_at(view, (left + right) / 2, 0.45 * top + 0.55 * bottom, size / 5, 15)
        if middle is None:
            return []
        facing = towards(middle) @ FACING_CAMERA
        starts = [make_pose(facing @ turn(yaw, pitch), middle) for yaw, pitch in _TURNS]
        if boxed.landmarks is not None:
            seen = [_surface_at(view, u, v, size / 20, 50) for u, v in boxed.landmarks]
            if all(point is not None and abs(point[2] - middle[2]) < 0.08 for point in seen):
                starts.insert(0, best_fit(locate(self.anchors, LANDMARKS), np.array(seen)))
        return starts


def _picture(view: Frame) -> Array:
    """Exposed for what is in range, with a gamma that keeps far and dark faces visible."""
    assert view.intensity is not None
    lit = view.intensity[(view.depth > 0) & (view.depth < _RANGE)]
    white = np.percentile(lit[:: lit.size // 4096 + 1], 99.5) if lit.size else 0.0
    return np.asarray(255 * np.sqrt(np.clip(view.intensity / max(white, 1e-30), 0, 1)), np.uint8)


def _surface_at(view: Frame, u: float, v: float, radius: float, percentile: float) -> Array | None:
    """The point seen at a pixel, at a percentile of the depths round it."""
    half = max(int(radius), 1)
    depths = view.crop((round(u) - half, round(v) - half, 2 * half + 1, 2 * half + 1)).depth
    if not depths.any():
        return None
    z = np.percentile(depths[depths > 0], percentile)
    return view.camera.unproject(np.array(u, float), np.array(v, float), np.array(z, float))
