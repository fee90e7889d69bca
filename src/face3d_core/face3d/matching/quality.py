"""What is wrong with the picture of a face. Faces with the same flaw look alike, whoever's."""

import math
from dataclasses import dataclass
from enum import StrEnum
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.chip import cut_out, pixels_of, upright_warp
from face3d.models.network import run_network
from face3d.registration.mean_face import CORE, predict_depth

# Severities: above the first, two looks never match; above the second, one is not enrolled.
POOR, UNUSABLE = 0.5, 1.0
SIZE = 48  # pixels of the picture in which the network looks for cover and blur
BLUR_UNIT = 0.004  # metres
_COARSEST = 0.0055  # metres a pixel
_MOST_TURNED = math.cos(math.radians(45))
_FEWEST = 20  # points of the face in the picture
GRAIN = 0.0017  # metres; noise in finer pixels averages out
_SECOND_DIFFERENCE = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6


class Flaw(StrEnum):
    """Each says what to change. The first that a look has is the likeliest cause of the rest."""

    DARK = "the face is too dark; add light, or lengthen the exposure"
    SATURATED = "the face is overexposed; shorten the exposure, or move back"
    NOISY = "the picture is too noisy; come closer, or lengthen the exposure"
    COVERED = "the face is covered; take away the mask, sunglasses or hand"
    BLURRED = "the picture is blurred; hold still, come closer, or clean the lens"


@dataclass(frozen=True)
class Quality:
    levels: int  # of brightness that the face has
    saturation: float  # the share of the face that is at its brightest
    noise: float  # against the skin's brightness
    cover: float  # log-odds of a mask, sunglasses or a hand
    blur: float  # metres

    @property
    def severities(self) -> dict[Flaw, float]:
        """Each is 0 or less for a good look, and 1 where a look becomes too poor to enrol."""
        return {
            # Saturation takes levels away too.
            Flaw.DARK: (52 - self.levels) / 26 * (self.saturation < 0.45),
            Flaw.SATURATED: (self.saturation - 0.1) / 0.35,
            Flaw.NOISY: (self.noise - 0.03) / 0.07,
            Flaw.COVERED: (self.cover + 3) / 7,
            Flaw.BLURRED: (self.blur - 0.003) / 0.003,
        }


_known: WeakKeyDictionary[Sample, dict[Flaw, float]] = WeakKeyDictionary()


def flaw_of(sample: Sample, above: float = UNUSABLE) -> Flaw | None:
    """None for a good look, and for depth alone."""
    return next((flaw for flaw, level in _severities(sample).items() if level > above), None)


def poorness(sample: Sample) -> float:
    """The severity of its worst flaw."""
    return max([0.0, *_severities(sample).values()])


def hindrance(sample: Sample) -> str | None:
    """Why someone who is enrolled might not be known from this look. None for a good one."""
    if sample.pixel_size > _COARSEST:
        return "the face is too far away"
    if sample.view[2] < _MOST_TURNED:
        return "the face is turned too far"
    return flaw_of(sample, POOR)


def _severities(sample: Sample) -> dict[Flaw, float]:
    if sample not in _known:
        quality = measure_quality(sample)
        _known[sample] = quality.severities if quality else {}
    return _known[sample]


def measure_quality(sample: Sample) -> Quality | None:
    """None if there is no picture of the face."""
    if (grey := grey_of(sample)) is None:
        return None
    frame = sample.frame
    places = predict_depth(frame.depth, frame.camera.intrinsics, sample.pose, CORE)[
        :, 1::-1
    ].round()
    rows, columns = places[((places >= 0) & (places < grey.shape)).all(axis=1)].astype(int).T
    if len(rows) < _FEWEST:
        return None
    shades = np.sort(grey[rows, columns])
    skin, top = (max(float(shades[int(share * len(shades))]), 1e-12) for share in (0.7, 0.95))
    ripple = np.abs(cv2.filter2D(grey, -1, _SECOND_DIFFERENCE)[rows, columns])
    cover, blur = run_network("quality", network_input(grey, sample)[None])[0].tolist()
    return Quality(
        levels=len(np.unique(shades)),
        saturation=float(np.mean(np.abs(shades - top) < 0.01 * top)),
        noise=1.48 * float(np.median(ripple)) / skin * min(sample.pixel_size / GRAIN, 1.0),
        cover=cover,
        blur=blur * BLUR_UNIT,
    )


def grey_of(sample: Sample) -> Array | None:
    image = pixels_of(sample)
    if image is not None and sample.is_photo:
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.float32)
    return image


def network_input(grey: Array, sample: Sample) -> Array:
    chip = np.maximum(cut_out(grey, upright_warp(sample, SIZE), SIZE), 0)
    chip = chip if sample.is_photo else np.sqrt(chip)
    level = chip[SIZE // 6 : -SIZE // 6, SIZE // 4 : -SIZE // 4].mean() + 1e-12
    return np.asarray(np.minimum(2 * chip / level - 2, 4)[None], np.float32)
