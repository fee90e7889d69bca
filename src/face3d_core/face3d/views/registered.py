"""A probe laid on a gallery sample and coloured by residual, as in the thesis's figure A.2."""

from dataclasses import dataclass

import cv2
import numpy as np

from face3d.face import Face
from face3d.frame import Array, Frame, Sample
from face3d.gallery.store import Gallery
from face3d.photos.sample import draped
from face3d.registration.cloud import INTENSITY
from face3d.registration.pairwise import Prepared, register_samples

MAX_RESIDUAL = 0.005  # metres: full red
_UNMATCHED = (50, 90, 255)
_SIDE, _PIXELS_A_METRE = 320, 1500


@dataclass(frozen=True, eq=False)
class Registered:
    """Points are Nx3 in the gallery sample's face coordinates; colours Nx3 red, green, blue."""

    probe: Array
    probe_colours: Array  # green fits, red is `MAX_RESIDUAL` off, blue has no counterpart
    residuals: Array  # metres for each probe point, NaN where it has no counterpart
    gallery: Array
    gallery_colours: Array  # its intensity, as grey


def registered(probe: Sample, gallery: Sample) -> Registered:
    """Aligned by the thesis's colored ICP whatever the method, so that colours mean one thing."""
    target = Prepared(draped(gallery))
    pair = register_samples(Prepared(draped(probe)), target)
    residuals, shade = pair.fit.residuals, target.levels[-1][:, INTENSITY]
    share = np.nan_to_num(residuals / MAX_RESIDUAL).clip(0, 1)
    colours = 255 * np.column_stack([2 * share, 1.7 * (1 - share), 0 * share]).clip(0, 1)
    colours[np.isnan(residuals)] = _UNMATCHED
    lit = greys(shade - shade.min(initial=0))
    return Registered(pair.source, colours.astype(np.uint8), residuals, pair.target, lit)


def nearest_sample(gallery: Gallery, face: Face) -> Sample | None:
    """The best candidate's nearest view. The head may have turned since its last check."""
    samples = gallery.samples(face.candidates[0].name).values()
    return max(samples, key=lambda sample: sample.view @ face.sample.view, default=None)


def colours_of(frame: Frame, pixels: Array | tuple[Array, Array]) -> Array:
    """Nx3 red, green, blue bytes that show `pixels`: a mask, or rows and columns."""
    if frame.colour is not None:
        return np.asarray(frame.colour[pixels])
    return greys(0 * frame.depth[pixels] if frame.intensity is None else frame.intensity[pixels])


def greys(intensity: Array) -> Array:
    """Nx3 bytes that show `intensity`."""
    peak = np.percentile(intensity, 98) if len(intensity) else 0
    shade = np.sqrt((intensity / peak).clip(0, 1)) if peak > 0 else np.full(len(intensity), 0.7)
    return np.repeat(255 * shade[:, None], 3, axis=1).astype(np.uint8)


def residual_picture(view: Registered) -> Array:
    """The gallery sample and the probe side by side, from the front, in blue, green, red order."""
    image = np.full((_SIDE, 2 * _SIDE, 3), 24, np.uint8)
    known = view.residuals[~np.isnan(view.residuals)]
    error = f"{1000 * np.sqrt(np.mean(known**2)):.1f} mm rms" if known.size else "no overlap"
    panels = (
        (view.gallery, view.gallery_colours, "gallery"),
        (view.probe, view.probe_colours, f"probe: {error}, red = {1000 * MAX_RESIDUAL:g} mm"),
    )
    for index, (points, colours, title) in enumerate(panels):
        centre = np.array([(index + 0.5) * _SIDE, 0.5 * _SIDE + 8])
        pixels = np.rint(centre + points[:, :2] * (_PIXELS_A_METRE, -_PIXELS_A_METRE)).astype(int)
        for i in np.argsort(points[:, 2], kind="stable"):
            cv2.circle(image, pixels[i].tolist(), 3, colours[i, ::-1].tolist(), cv2.FILLED)
        corner, white = (index * _SIDE + 8, 16), (255, 255, 255)
        cv2.putText(image, title, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, white, 1, cv2.LINE_AA)
    return image
