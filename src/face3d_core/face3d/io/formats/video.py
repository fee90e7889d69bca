"""A phone's video, as the sharpest photos of its stretches."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.files import about
from face3d.frame import Array, Frame
from face3d.io.formats import png
from face3d.io.formats.photos import MAX_SIDE, MIN_SIDE, guessed_camera
from face3d.io.stream import Entry, Frames

SUFFIXES = (".mov", ".mp4", ".m4v", ".avi", ".mkv", ".webm")
MOST_PHOTOS, MAX_FRAMES, MAX_PIXELS = 30, 18_000, 4096 * 2304
_TRIES = 3  # frames of each stretch that are compared
_QUICKTIME = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_videos(source: Path, files: list[Path]) -> Frames:
    """The videos `files` of a folder, or the one that `source` is."""
    return Frames(str(source), 0, lambda since: chain(*map(_entries, files)), stills=True)


def _entries(path: Path) -> Iterator[Entry]:
    with about(path):
        video, count = _open(path)
    try:
        stretch = math.ceil(count / MOST_PHOTOS)
        for number, start in enumerate(range(0, count, stretch)):
            tried = list(_some_of(video, start, stretch))
            if not tried:
                return
            index, image = max(tried, key=lambda pair: _sharpness(pair[1]))
            yield Entry(number, partial(_frame, image, float(number), f"{path.stem}_{index}"))
    finally:
        video.release()


def _open(path: Path) -> tuple[Any, int]:
    with path.open("rb") as file:
        start = file.read(12)
    # FFmpeg goes by the content, and would follow a playlist to wherever that points.
    known = start[4:8] in _QUICKTIME or start[8:] == b"AVI " or start[:4] == b"\x1aE\xdf\xa3"
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet: we name the cause ourselves
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG) if known else None
    if video is None or not video.isOpened():
        raise Face3dError("is damaged, or is not a MOV, MP4, AVI, MKV or WebM video")
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    _check_size(video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT))
    count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
    if count <= 0:  # a browser's recording does not say
        count = next((n for n in range(MAX_FRAMES + 1) if not video.grab()), MAX_FRAMES + 1)
        video.set(cv2.CAP_PROP_POS_FRAMES, 0)
    if not 0 < count <= MAX_FRAMES:
        raise Face3dError(f"should hold 1 to {MAX_FRAMES} frames; a head turn takes a few seconds")
    return video, count


def _check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS or min(width, height) < MIN_SIDE:
        raise Face3dError(
            f"{width:.0f}x{height:.0f} is past the size limit of {MIN_SIDE} pixels a side to 4K"
        )


def _some_of(video: Any, start: int, length: int) -> Iterator[tuple[int, Array]]:
    for offset in range(length):
        if not video.grab():
            return
        if offset % math.ceil(length / _TRIES) == 0:
            good, image = video.retrieve()
            if good:
                yield start + offset, image


def _sharpness(image: Array) -> float:
    """Of the middle, where the head is."""
    height, width = image.shape[:2]
    middle = np.ascontiguousarray(image[height // 4 : -height // 4, width // 4 : -width // 4, 1])
    return float(cv2.meanStdDev(cv2.Laplacian(middle, cv2.CV_16S, ksize=5))[1][0, 0])


def _frame(image: Array, stamp: float, label: str) -> Frame:
    shrunk = max(max(image.shape) / MAX_SIDE, 1.0)
    width, height = (max(round(side / shrunk), 1) for side in image.shape[1::-1])
    rgb = png.rgb(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
    frame = Frame.of_colour(rgb, guessed_camera(width, height), stamp, label)
    return replace(frame, shrunk=shrunk)
