"""Gauss-Newton over one shape and every photo's own pose, expression and light."""

from collections.abc import Sequence

import numpy as np

from face3d.frame import Array
from face3d.photos.landmarks import VERTICES
from face3d.photos.perspective import POSE, robust, stepped, zoomed
from face3d.photos.shapes import PhotoFace
from face3d.reconstruction.basis import Basis
from face3d.reconstruction.head_model import FACE_END
from face3d.reconstruction.outline import outline_rows
from face3d.reconstruction.photometric import photometric_rows, shared_albedo, sight
from face3d.reconstruction.view import LIGHT, Rows, View

# The network's errors are alike from one landmark to the next, so together they count for less.
_LANDMARK_SHARE = 0.15
_ZOOM_KNOWN, _ZOOM_GUESSED = 0.02, 0.6  # how far the log of the focal length may be off
_EXPRESSION, _BACKWARDS = 0.12, 0.02  # the usual weight of an expression, and of its opposite
_LIGHT = 0.5
_DAMPING = 0.01


class JointFit:
    def __init__(self, faces: Sequence[PhotoFace], basis: Basis) -> None:
        self.basis, self.views = basis, [View(face, basis) for face in faces]
        self.shape = np.zeros(basis.shapes.shape[2])
        self._albedo: Array | None = None
        # Photos that name one focal length, or none, are taken to be from one camera.
        cameras = [(face.frame.camera.guessed, round(face.frame.camera.fx)) for face in faces]
        lenses = list(dict.fromkeys(cameras))
        self._lens_of = [lenses.index(camera) for camera in cameras]
        self._zooms = np.zeros(len(lenses))
        self._zoom_spread = np.array(
            [_ZOOM_GUESSED if guessed else _ZOOM_KNOWN for guessed, _ in lenses]
        )
        shared, own = len(self.shape) + len(lenses), self.views[0].size
        self._size = shared + own * len(faces)
        self._columns = [
            np.r_[
                : len(self.shape), len(self.shape) + lens, shared + i * own : shared + (i + 1) * own
            ]
            for i, lens in enumerate(self._lens_of)
        ]
        self._place()

    @property
    def head(self) -> Array:
        """Its vertices, with no expression."""
        offsets = self.basis.shapes.reshape(-1, len(self.shape)) @ self.shape.astype(np.float32)
        return np.asarray(self.basis.model.neutral + offsets.reshape(-1, 3))

    def improve(self, reach: float | None = None, blur: float | None = None) -> None:
        """One step: by the landmarks, by outlines within `reach`, and by brightness at `blur`."""
        self._hessian, self._gradient = np.zeros((self._size,) * 2), np.zeros(self._size)
        for view, columns in zip(self.views, self._columns, strict=True):
            self._add(_landmark_rows(view, _LANDMARK_SHARE / len(self.views) ** 0.5), columns)
            if reach:
                view.draw()
                self._add(outline_rows(view, reach), columns)
        if blur:
            self._add_brightness(blur)
        self._add_priors()
        damped = self._hessian + np.diag(_DAMPING * bool(reach) * np.diag(self._hessian) + 1e-6)
        self._advance(-np.linalg.solve(damped, self._gradient))

    def _add(self, rows: Rows, columns: Array) -> None:
        root = np.sqrt(rows.weights).astype(np.float32)
        scaled = rows.slopes * root[:, None]
        self._hessian[np.ix_(columns, columns)] += scaled.T @ scaled
        self._gradient[columns] += (root * rows.residuals).astype(np.float32) @ scaled

    def _add_brightness(self, blur: float) -> None:
        """The albedos are unknowns too, but each is a weighted mean, so they are eliminated."""
        sights = [sight(view, blur, self._albedo) for view in self.views]
        albedo, total = shared_albedo(self.views, sights)
        self._albedo = albedo
        coupling, pull = np.zeros((FACE_END, self._size), np.float32), -total * albedo
        shapes = len(self.shape)
        for view, seen, columns in zip(self.views, sights, self._columns, strict=True):
            rows = photometric_rows(view, seen, albedo)
            self._add(rows, columns)
            weighted = rows.slopes * rows.weights.astype(np.float32)[:, None]
            coupling[seen.vertices, :shapes] += weighted[:, :shapes]
            coupling[np.ix_(seen.vertices, columns[shapes:])] += weighted[:, shapes:]
            total[seen.vertices] += rows.weights
            pull[seen.vertices] += rows.weights * rows.residuals
        coupling /= np.sqrt(total).astype(np.float32)[:, None]
        self._hessian -= coupling.T @ coupling
        self._gradient -= (pull / np.sqrt(total)).astype(np.float32) @ coupling

    def _add_priors(self) -> None:
        values, weights = (
            [self.shape, self._zooms],
            [np.ones(len(self.shape)), self._zoom_spread**-2.0],
        )
        for view in self.views:
            mood = np.where(
                view.expression < 0, _BACKWARDS**-2, robust(view.expression, _EXPRESSION)
            )
            values += [np.zeros(POSE), view.expression, view.light]
            weights += [np.zeros(POSE), mood, np.r_[0, np.full(LIGHT - 1, _LIGHT**-2)]]
        self._hessian += np.diag(np.concatenate(weights))
        self._gradient += np.concatenate(weights) * np.concatenate(values)

    def _advance(self, step: Array) -> None:
        zooms = step[len(self.shape) :][: len(self._zooms)]
        step *= min(1.0, 0.5 / (np.abs(zooms).max() + 1e-9))
        self.shape += step[: len(self.shape)]
        self._zooms += zooms
        for view, columns in zip(self.views, self._columns, strict=True):
            zoom, pose, expression, light = np.split(
                step[columns[len(self.shape) :]], [1, 1 + POSE, -LIGHT]
            )
            view.lens, view.pose = zoomed(view.lens, stepped(view.pose, pose), zoom[0])
            view.expression += expression
            view.light += light
        self._place()

    def _place(self) -> None:
        head = self.head
        for view in self.views:
            view.place(head)


def _landmark_rows(view: View, share: float) -> Rows:
    residuals, spread = (view.pixels[VERTICES] - view.points).ravel(), np.repeat(view.spread, 2)
    axes = np.tile(np.eye(2), (len(VERTICES), 1))
    return view.rows(
        np.repeat(VERTICES, 2), axes, residuals, share * robust(residuals, 1.5 * spread)
    )
