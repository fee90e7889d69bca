"""Photos as phones and editors save them, to upright sRGB frames."""

import io
import math
import warnings
from dataclasses import replace
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from face3d.errors import Face3dError
from face3d.files import about, read_bytes
from face3d.frame import Array, Camera, Frame
from face3d.io.formats.recording import DEPTH, INTENSITY
from face3d.io.stream import Entry, Frames

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES, MAX_PIXELS = 256 << 20, 120_000_000
MIN_SIDE, MAX_SIDE = 16, 2048  # a longer side is shrunk
PREVIEW = ".preview.png"  # in place of its suffix, the picture beside a reconstruction

_FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")
_SUFFIXES = ".jpg .jpeg .jpe .jfif .png .heic .heif .hif .avif .webp .tif .tiff .bmp"
_RAW = (".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2")
_ORIENTATION, _EXIF, _WIDTH, _HEIGHT, _FOCAL_35MM = 0x0112, 0x8769, 0xA002, 0xA003, 0xA405
_FILM_DIAGONAL = math.hypot(36, 24)  # mm
_SENSOR_SHAPES = (4 / 3, 3 / 2, 16 / 9)


def is_photo(path: Path) -> bool:
    """Going by its name. A raw file counts, so that it is refused aloud."""
    name = path.name.lower()
    ours = name.endswith((DEPTH, INTENSITY, PREVIEW))
    return not ours and name.endswith((*_SUFFIXES.split(), *_RAW))


def guessed_camera(width: int, height: int) -> Camera:
    """A lens between a phone's and a portrait photographer's."""
    focal = float(max(width, height))
    return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, guessed=True)


def read_photo(path: Path | str, stamp: float = 0.0, called: str | None = None) -> Frame:
    """An error names it by its path, unless it is `called` something else."""
    with about(path if called is None else called):
        return _frame(Path(path), stamp)


def read_photos(source: Path, files: list[Path]) -> Frames:
    """The photos `files` of a folder, or the one that `source` is. They are a second apart."""
    _pillow()
    entries = [
        Entry(float(i), partial(read_photo, path, float(i), "" if path == source else path.name))
        for i, path in enumerate(files)
    ]
    return Frames(str(source), len(entries), lambda since: entries, stills=True)


@cache
def _pillow() -> Any:
    try:
        from PIL import Image
        from pillow_heif import register_heif_opener
    except ImportError as error:
        raise Face3dError(
            "photos need the `photos` extra: pip install pillow pillow-heif"
        ) from error
    Image.init()
    register_heif_opener(thumbnails=False, depth_images=False)
    return Image


def _frame(path: Path, stamp: float) -> Frame:
    pillow = _pillow()
    if path.suffix.lower() in _RAW:
        raise Face3dError("is a camera's raw file; export it as a JPEG")
    data = read_bytes(path, MAX_BYTES)
    if not data:
        raise Face3dError("is empty; if it is kept in a cloud, download it first")
    try:
        # Pillow warns of damaged EXIF, and of sizes that we allow.
        with warnings.catch_warnings(action="ignore"):
            known = [name for name in _FORMATS if name in pillow.OPEN]
            image = pillow.open(io.BytesIO(data), formats=known)
            _check_size(*image.size)
            # A JPEG is decoded at a half, a quarter or an eighth, which saves time and memory.
            scale = 0.75 * MAX_SIDE / (side := max(image.size))
            image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            image.load()
            tags = _tags(image)  # only now, as some formats turn themselves while they load
            colour = _upright(_srgb(image), tags.get(_ORIENTATION))
            camera = _camera(colour.shape[1], colour.shape[0], tags)
    except Face3dError:
        raise
    except pillow.DecompressionBombError:
        raise _too_large() from None
    except pillow.UnidentifiedImageError:
        kinds = "JPEG, HEIC, PNG, WebP, AVIF, TIFF or BMP"
        raise Face3dError(f"is damaged, or is not a {kinds} picture") from None
    except Exception as error:  # each of its decoders raises kinds of its own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise Face3dError(f"is cut off or damaged: {cause}") from error
    frame = Frame.of_colour(colour, camera, stamp, path.stem)
    return replace(frame, shrunk=side / max(colour.shape[:2]))


def _too_large() -> Face3dError:
    return Face3dError(f"is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large()
    if min(width, height) < MIN_SIDE * max(1, max(width, height) / MAX_SIDE):
        raise Face3dError(f"is {width}x{height} pixels, too small or narrow to hold a face")


def _tags(image: "Image") -> dict[int, Any]:
    try:
        exif = image.getexif()
        return {**exif.get_ifd(_EXIF), _ORIENTATION: exif.get(_ORIENTATION)}
    except Exception:  # noqa: BLE001 (damaged EXIF raises many kinds, and must not cost the photo)
        return {}


def _srgb(image: "Image") -> "Image":
    """Shrunk to `MAX_SIDE`, with what is transparent on white."""
    pillow, profile = _pillow(), image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # grey of more than 8 bits, which Pillow would clip
        levels = np.asarray(image)
        step = max(float(np.nanmax(levels)), 1e-9) / 255
        image = pillow.fromarray((levels / np.float32(step)).clip(0).round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    image.thumbnail((MAX_SIDE, MAX_SIDE), pillow.Resampling.HAMMING, reducing_gap=1.0)
    if image.mode.endswith("A"):
        flat = pillow.new(image.mode[:-1], image.size, "white")
        flat.paste(image.convert(flat.mode), mask=image.getchannel("A"))
        image = flat
    return _through_profile(image, profile).convert("RGB")


def _through_profile(image: "Image", profile: bytes | None) -> "Image":
    from PIL import ImageCms

    if not profile:
        return image
    try:
        srgb = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    except ImageCms.PyCMSError:  # damaged, or left over from another colour space
        return image


def _upright(image: "Image", orientation: object) -> Array:
    from PIL import ImageOps

    image.info.clear()  # what else the file said may be damaged, and Pillow would write it anew
    image.getexif()[_ORIENTATION] = orientation
    return np.array(ImageOps.exif_transpose(image))


def _camera(width: int, height: int, exif: dict[int, Any]) -> Camera:
    camera, millimetres = guessed_camera(width, height), exif.get(_FOCAL_35MM)
    if not isinstance(millimetres, Real) or not 10 <= float(millimetres) <= 1200:
        return camera
    taken = exif.get(_WIDTH, 0), exif.get(_HEIGHT, 0)
    shape = max(width, height) / min(width, height)
    whole = any(abs(shape / other - 1) < 0.01 for other in _SENSOR_SHAPES)
    if all(isinstance(side, int) and side > 0 for side in taken):
        whole &= abs(shape / (max(taken) / min(taken)) - 1) < 0.01
    # A cropped photo keeps its lens's number, which then says only what the focal length exceeds.
    focal = float(millimetres) / _FILM_DIAGONAL * math.hypot(width, height)
    return replace(camera, fx=focal, fy=focal, guessed=not whole)
