"""What a command checks about a file that it will write, before it does any work."""

import os
from collections.abc import Sequence
from pathlib import Path

from face3d.errors import Face3dError

# What other programs, and face3d itself, take a file for by its name.
_FORMATS = {
    "a picture": ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .heic .heif .avif .svg .pgm .ppm",
    "a video": ".mp4 .mov .m4v .avi .mkv .webm",
    "a cloud or a mesh": ".ply .pcd .obj .stl .off .xyz .las .glb .gltf",
    "an array": ".npy .npz .mat .h5 .pkl",
    "a bag": ".mcap .bag",
    "a table": ".csv .tsv .xls .xlsx .ods",
    "a document": ".txt .md .html .htm .pdf .xml",
    "a config": ".yaml .yml .json .toml",
    "an archive": ".zip .tar .gz .tgz .bz2 .xz .zst .7z",
    "a gallery": ".db .sqlite .sqlite3",
}


def check_output(path: Path, overwrite: bool, suffixes: Sequence[str] = ()) -> None:
    """Where `suffixes` name its format, refuse a name that promises another."""
    suffix = path.suffix.lower()
    for kind, theirs in _FORMATS.items():
        if suffixes and suffix in theirs.split() and suffix not in suffixes:
            raise Face3dError(f"{path} would be taken for {kind}; end its name in {suffixes[0]}")
    if path.exists() and not path.is_file():
        raise Face3dError(f"{path} is not a plain file")
    if path.exists() and not overwrite:
        raise Face3dError(f"{path} exists; --overwrite replaces it")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise Face3dError(f"cannot write {path}: {folder} is not a writable folder")
