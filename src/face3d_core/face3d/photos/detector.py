"""Finds faces of any size in a colour picture, up to full profile."""

from face3d.config.photos import PhotoSettings
from face3d.frame import Array
from face3d.photos.enhance import enhanced
from face3d.photos.found import Found


def detect_faces(rgb: Array, settings: PhotoSettings) -> list[Found]:
    """Best first. It enhances the picture itself, and any thread may call it."""
    if settings.detector == "haar":
        from face3d.photos.haar import find_faces
    else:
        from face3d.photos.yunet import find_faces
    return find_faces(enhanced(rgb, settings), settings)
