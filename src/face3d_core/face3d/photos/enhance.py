"""Histogram equalisation and CLAHE of a colour picture."""

import cv2
import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.frame import Array


def enhanced(rgb: Array, settings: PhotoSettings) -> Array:
    """Only brightness is spread, since doing so to each channel would change the hues."""
    if settings.enhance == "none":
        return rgb
    luma, *chroma = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    if settings.enhance == "equalize":
        luma = cv2.equalizeHist(luma)
    else:
        luma = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(luma)
    return np.asarray(cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2RGB))
