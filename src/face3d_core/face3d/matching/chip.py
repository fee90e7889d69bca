"""The picture that a 2D network takes: a photo, or the intensity image exposed like one."""

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.appearance import unit
from face3d.matching.embedder import Embedder
from face3d.registration.mean_face import LANDMARKS
from face3d.registration.rigid import transform

_GAMMA = 0.6  # the networks learnt from photos, which are not linear in light
_SKIN = 0.85  # of white, for the brightest skin
_MIDDLE, _SIDE = np.array([0.0, 0.005, -0.04]), 0.17  # of an upright chip, in metres


def aligned_chip(sample: Sample, embedder: Embedder) -> Array | None:
    """None without intensity, or when the face is unlit.

    The landmarks come from the 3D pose, which holds in half profile where 2D landmarks fail.
    """
    seen = sample.frame.camera.project(transform(sample.pose, embedder.anchors(LANDMARKS)))
    return _chip(sample, similarity(seen, embedder.landmarks), embedder.size)


def upright_chip(sample: Sample, size: int) -> Array | None:
    """As `aligned_chip`, but with the face at one scale from any side."""
    middle, camera = transform(sample.pose, _MIDDLE), sample.frame.camera
    seen = camera.project(np.array([middle, middle + 0.01 * sample.pose[:3, 1]]))
    # A nod shortens the face's upright axis in the picture, so only its direction is used.
    seen[1] = seen[0] + unit(seen[1] - seen[0]) * _SIDE / 2 * camera.fy / middle[2]
    return _chip(sample, similarity(seen, np.array([[0.5, 0.5], [0.5, 0.0]]) * size - 0.5), size)


def _chip(sample: Sample, warp: Array, size: int) -> Array | None:
    image = sample.frame.colour if sample.is_photo else sample.frame.intensity
    if image is None or not image.size:
        return None
    if (zoom := np.hypot(*warp[:, 0])) < 0.75:  # shrinking would alias
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom)
    chip = cv2.warpAffine(image, warp, (size, size), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return chip.astype(np.float32) if sample.is_photo else exposed(chip)


def exposed(chip: Array) -> Array | None:
    """From 0 to 255, as a photo would be. None if the face is unlit."""
    middle = slice(round(0.3 * len(chip)), round(0.7 * len(chip)))
    # np.percentile and numpy's power would take a quarter of a portrait's time.
    shades = np.sort(chip[middle, middle], axis=None)
    dark, bright = np.interp((0.01, 0.95), np.linspace(0, 1, len(shades)), shades).tolist()
    if not bright - max(dark, 0) > 0.02 * abs(bright):
        return None
    return np.asarray(255 * cv2.pow(np.clip(chip * (_SKIN / bright), 0, 1), _GAMMA), np.float32)


def similarity(source: Array, target: Array) -> Array:
    """The 2x3 turn, zoom and shift that fits best. In complex numbers it is a straight line."""
    a, b = source @ (1, 1j), target @ (1, 1j)
    gain = np.vdot(a - a.mean(), b) / np.vdot(a - a.mean(), a)
    shift = b.mean() - gain * a.mean()
    return np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]])
