"""Photos and videos from a browser: which are taken, and how the library gets to read them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile

from face3d.console.forms import too_large
from face3d.errors import Face3dError
from face3d.io.formats.photos import is_photo
from face3d.io.formats.video import is_video
from face3d.io.sources import limit_photos

MOST_BYTES = 500 << 20  # of one person's files together
MOST_PEOPLE = 500  # in one go
_LONGEST_STEM = 200  # bytes; file systems take 255 for the whole name


def file_name(given: str) -> Path:
    """A browser may send any text. This is its last part, and safe as a file's name."""
    last = re.split(r"[/\\]", given)[-1]
    path = Path("".join(c if c.isprintable() else "_" for c in last).lstrip(".") or "_")
    stem = path.stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    return Path(stem + path.suffix[:10])


def why_left_out(name: Path) -> str:
    return "" if is_photo(name) or is_video(name) else "it is not a photo or a video"


def check_amount(sizes: Sequence[int]) -> None:
    """Of one person's files."""
    if not sizes:
        raise Face3dError("there is no photo or video to add")
    limit_photos(len(sizes))
    if sum(sizes) > MOST_BYTES:
        raise Face3dError(too_large(MOST_BYTES))


@contextmanager
def readable(uploads: Sequence[UploadFile], scratch: Path) -> Iterator[list[Path]]:
    """Paths with the uploads' own names, by which the library knows their kinds and tells of them.

    They are links to files that have no name, so not even a kill leaves a face on the disk.
    """
    with TemporaryDirectory(dir=scratch) as folder:
        paths = []
        for number, upload in enumerate(uploads):
            descriptor = upload.file.fileno()
            upload.file.flush()
            path = Path(folder, str(number), file_name(upload.filename or ""))
            path.parent.mkdir()
            path.symlink_to(f"/dev/fd/{descriptor}")
            paths.append(path)
        yield paths


def without_folders(text: str, scratch: Path) -> str:
    """A message about those paths, with only the names that the user knows."""
    return re.sub(re.escape(f"{scratch}/") + r"\w+/\d+/", "", text)
