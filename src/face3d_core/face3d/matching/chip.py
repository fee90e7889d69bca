"""The picture that a 2D network takes: a photo, or the intensity image exposed like one."""

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.geometry.rigid import transform
from face3d.matching.embedder import Embedder
from face3d.registration.appearance import unit
from face3d.registration.mean_face import LANDMARKS

_MIDDLE, _SIDE = np.array([0.0, 0.005, -0.04]), 0.17  # of an upright chip, in metres


def aligned_chip(sample: Sample, embedder: Embedder) -> Array | None:
    """None without intensity, or when the face is unlit.

    The landmarks come from the 3D pose, which holds in half profile where 2D landmarks fail.
    """
    return _chip(
        sample, similarity(posed_anchors(sample, embedder), embedder.landmarks), embedder.size
    )


def upright_chip(sample: Sample, size: int) -> Array | None:
    """As `aligned_chip`, but with the face at one scale from any side."""
    return _chip(sample, upright_warp(sample, size), size)


def posed_anchors(sample: Sample, embedder: Embedder) -> Array:
    """The pixels at which the mean face would have the points that a chip is aligned on."""
    return sample.frame.camera.project(transform(sample.pose, embedder.anchors(LANDMARKS)))


def upright_warp(sample: Sample, size: int) -> Array:
    middle, camera = transform(sample.pose, _MIDDLE), sample.frame.camera
    seen = camera.project(np.array([middle, middle + 0.01 * sample.pose[:3, 1]]))
    # A nod shortens the face's upright axis in the picture, so only its direction is used.
    seen[1] = seen[0] + unit(seen[1] - seen[0]) * _SIDE / 2 * camera.fy / middle[2]
    return similarity(seen, np.array([[0.5, 0.5], [0.5, 0.0]]) * size - 0.5)


def pixels_of(sample: Sample) -> Array | None:
    """Its colour, or else its intensity."""
    image = sample.frame.colour if sample.is_photo else sample.frame.intensity
    return image if image is not None and image.size else None


def cut_out(image: Array, warp: Array, size: int, how: int = cv2.INTER_CUBIC) -> Array:
    if (zoom := np.hypot(*warp[:, 0])) < 0.75:  # shrinking would alias
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom)
    chip = cv2.warpAffine(image, warp, (size, size), None, how, cv2.BORDER_REPLICATE)
    return np.asarray(chip, np.float32)


def exposed(chip: Array, skin: float = 0.85, gamma: float = 0.6) -> Array | None:
    """From 0 to 255, as a photo would be. None if the face is unlit.

    The brightest skin gets the share `skin` of white. The networks learnt from photos, which are
    not linear in light, hence the `gamma`.
    """
    middle = slice(round(0.3 * len(chip)), round(0.7 * len(chip)))
    # np.percentile and numpy's power would take several times as long.
    shades = np.sort(chip[middle, middle], axis=None)
    dark, bright = np.interp((0.01, 0.95), np.linspace(0, 1, len(shades)), shades).tolist()
    if not bright - max(dark, 0) > 0.02 * abs(bright):
        return None
    return np.asarray(255 * cv2.pow(np.clip(chip * (skin / bright), 0, 1), gamma), np.float32)


def similarity(source: Array, target: Array) -> Array:
    """The 2x3 turn, zoom and shift that fits best. In complex numbers it is a straight line."""
    a, b = source @ (1, 1j), target @ (1, 1j)
    gain = np.vdot(a - a.mean(), b) / np.vdot(a - a.mean(), a)
    shift = b.mean() - gain * a.mean()
    return np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]])


def _chip(sample: Sample, warp: Array, size: int) -> Array | None:
    if (image := pixels_of(sample)) is None:
        return None
    chip = cut_out(image, warp, size)
    return chip if sample.is_photo else exposed(chip)
