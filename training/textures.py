"""Brows, eyes and lips from the London photos, as reflectance on the head model's vertices."""

from dataclasses import dataclass
from functools import cache

import cv2
import dlib
import numpy as np
from scipy.interpolate import RBFInterpolator

from face3d.frame import Array
from face3d.models.catalogue import DLIB_LANDMARKS, require_model
from face3d.reconstruction.head_model import HeadModel
from face3d.simulation.skin import head_noise, step
from training.paths import DATA, head_model

PITCH, HALF = 0.001, 90  # a texture is a front view, 1 mm a pixel, with the nose tip in the middle
ANCHORS = [45, 42, 36, 39, 33, 48, 54]  # dlib's five points, then the corners of the mouth


@dataclass(frozen=True)
class Textures:
    model: HeadModel
    pictures: list[Array]

    @classmethod
    @cache
    def load(cls, held_out: bool = False) -> "Textures":
        """Every other enrolled person trains the weights; the rest stay unseen, for measuring."""
        photos = sorted((DATA / "london" / "enroll").glob("*/neutral_front.jpg"))[
            int(held_out) :: 2
        ]
        model = head_model()
        predictor = dlib.shape_predictor(str(require_model(DLIB_LANDMARKS)))
        return cls(model, [_unwrap(model, cv2.imread(str(photo)), predictor) for photo in photos])

    def features(self, seed: int) -> Array:
        """A new face: each band from brow to chin blends two people, warped a little."""
        rng, model = np.random.default_rng([seed, 9]), self.model
        x, y, z = model.neutral.T
        across, up = (rng.uniform(0.5, 1.5) * head_noise(model, rng, (14, 22)) for _ in range(2))
        brows = step(y - 0.042, 0.005)
        u = (HALF + x / PITCH + across)[None].astype(np.float32)
        v = (HALF - y / PITCH + up + brows * rng.normal(0, 1.5))[None].astype(np.float32)
        edges = [np.ones_like(y), step(y + 0.018, 0.005), step(y - 0.014, 0.008), brows, 0 * y]
        mixed = np.zeros_like(y)
        for band in range(4):
            share = rng.uniform(0.6, 1)
            for weight in (share, 1 - share):
                picture = self.pictures[rng.integers(len(self.pictures))]
                sampled = cv2.remap(
                    picture, u if rng.random() < 0.5 else 2 * HALF - u, v, cv2.INTER_LINEAR
                )
                mixed += weight * (edges[band] - edges[band + 1]) * sampled[0]
        return np.asarray(np.exp(rng.uniform(0.6, 1.3) * mixed * step(z + 0.085, 0.01)), np.float32)


def _unwrap(model: HeadModel, photo: Array, predictor: "dlib.shape_predictor") -> Array:
    """The log of the photo's red channel, the nearest to infrared, less the studio's shading."""
    network = str(DATA / "yunet" / "yunet_n_dynamic.onnx")
    found = cv2.FaceDetectorYN.create(network, "", photo.shape[1::-1]).detect(photo)[1][0]
    x, y, width, height = map(int, found[:4])
    shape = predictor(
        photo[..., ::-1].copy(), dlib.rectangle(x, y + height - width, x + width, y + height)
    )
    points = np.array([(p.x, p.y) for p in shape.parts()] + [found[10:12], found[12:14]])
    anchors = model.neutral[model.landmarks[ANCHORS], :2] / PITCH * (1, -1)
    v, u = np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1]
    warp = RBFInterpolator(anchors, points, smoothing=100.0)(
        np.column_stack([u.ravel(), v.ravel()])
    )
    red = cv2.GaussianBlur(photo[..., 2].astype(np.float32), (0, 0), 1.0)
    picture = np.log(
        cv2.remap(red, warp.reshape(*u.shape, 2).astype(np.float32), None, cv2.INTER_LINEAR) + 10
    )
    inside = step(1 - (np.abs(u / 62) ** 3 + np.abs(v / 74) ** 3), 0.15)
    weight = inside * (picture > np.percentile(picture[inside > 0.5], 25))
    shading = cv2.GaussianBlur(picture * weight, (0, 0), 14) / (
        cv2.GaussianBlur(weight, (0, 0), 14) + 1e-6
    )
    return np.asarray(np.minimum(picture - shading, 0.12) * inside, np.float32)
