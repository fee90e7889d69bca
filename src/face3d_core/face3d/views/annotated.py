"""Frames and faces as pictures for people. Colour images are in blue, green, red order."""

import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from face3d.face import Face, Status
from face3d.frame import Array, Frame
from face3d.io.optics.reproject import onto_depth

STATUS_COLOURS = {
    Status.RECOGNIZED: (90, 200, 60),
    Status.UNCERTAIN: (40, 190, 240),
    Status.UNKNOWN: (230, 170, 90),
    Status.FAKE: (70, 70, 240),
}
_WIDTH, _LONGEST = 640, 1024  # frames are scaled to about this, so that text stays legible
_THUMBNAIL = 96


def caption(face: Face) -> str:
    return face.name if face.name is not None else face.status.value


def annotated(frame: Frame, faces: Sequence[Face]) -> Array:
    """The frame, exposed for its nearest face, with a box and a caption on each."""
    rows, columns = frame.depth.shape
    zoom = min(max(1, round(_WIDTH / columns)), _LONGEST / max(rows, columns))
    image = _scaled(picture_of(frame, frame.crop(faces[0].box) if faces else frame), zoom)
    for face in reversed(faces):
        x, y, width, height = (round(zoom * value) for value in face.box)
        colour = STATUS_COLOURS[face.status]
        cv2.rectangle(image, (x, y), (x + width, y + height), colour, 2)
        score = f" {face.candidates[0].score:.1f}" if face.candidates else ""
        _write(image, caption(face) + score, x, y, colour)
    return np.asarray(image)


def thumbnail(frame: Frame, face: Face | None) -> Array:
    """A small picture of the head, or of the whole frame if there is none."""
    image = (
        picture_of(face.sample.frame, frame.crop(face.box)) if face else picture_of(frame, frame)
    )
    return _scaled(image, _THUMBNAIL / max(image.shape[:2]))


def picture_of(frame: Frame, subject: Frame) -> Array:
    """The frame's colours, or else greys that are exposed for `subject`."""
    if frame.colour is not None:
        return np.asarray(cv2.cvtColor(frame.colour, cv2.COLOR_RGB2BGR))
    picture = frame.picture if frame.intensity is None and frame.depth.size else None
    if picture is not None and picture.pixels.ndim == 3:
        return np.asarray(cv2.cvtColor(onto_depth(frame, picture), cv2.COLOR_RGB2BGR))
    return np.asarray(cv2.cvtColor(_grey(frame, subject), cv2.COLOR_GRAY2BGR))


def _scaled(image: Array, scale: float) -> Array:
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=how))


def _grey(frame: Frame, subject: Frame) -> Array:
    """Intensity, or else depth with near as bright, over the range that `subject` spans."""
    subject = subject if subject.depth.size else frame
    if frame.intensity is not None and subject.intensity is not None:
        shade = frame.intensity / max(float(np.percentile(subject.intensity, 98)), 1e-9)
        return np.asarray(235 * np.sqrt(shade.clip(0, 1.17))).astype(np.uint8)
    seen = subject.depth[subject.depth > 0]
    near, far = np.percentile(seen, (1, 80)) if seen.size else (0.0, 1.0)
    shade = 1 - (frame.depth - near) / max(1.5 * (far - near), 0.15)
    return np.asarray(255 * shade.clip(0.15, 1) * (frame.depth > 0)).astype(np.uint8)


def _write(image: Array, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    if cv2.__version__.startswith("4."):  # its fonts are ASCII
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.6, 1)
    x, y = max(min(x, image.shape[1] - width - 8), 0), max(y, height + 10)
    cv2.rectangle(image, (x - 1, y - height - 10), (x + width + 8, y), colour, cv2.FILLED)
    cv2.putText(image, text, (x + 4, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA)
