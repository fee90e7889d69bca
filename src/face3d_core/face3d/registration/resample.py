"""Changes a frame's resolution."""

from dataclasses import replace

import cv2

from face3d.frame import Array, Camera, Frame


def resized(frame: Frame, zoom: float) -> Frame:
    """`frame` with `zoom` times the pixels across. Depths are picked, never mixed over an edge."""
    height, width = frame.depth.shape
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    across, down, lens = size[0] / width, size[1] / height, frame.camera
    return replace(
        frame,
        depth=cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT),
        intensity=None if frame.intensity is None else smoothly_resized(frame.intensity, size),
        camera=Camera(
            lens.fx * across,
            lens.fy * down,
            (lens.cx + 0.5) * across - 0.5,
            (lens.cy + 0.5) * down - 0.5,
        ),
    )


def smoothly_resized(image: Array, size: tuple[int, int]) -> Array:
    """Averaged where it shrinks, interpolated where it grows."""
    method = cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    result: Array = cv2.resize(image, size, interpolation=method)
    return result
