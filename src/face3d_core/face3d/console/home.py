"""A console's own folder: its key, and the sign by which others know that it is running."""

import fcntl
import hashlib
import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from face3d.errors import Face3dError
from face3d.files import about, replacing

_KEY_BYTES = 24
_KEY_LENGTH = 32  # of those bytes as text


@dataclass(frozen=True)
class Running:
    gallery: Path
    port: int
    lan: bool


class Home:
    """There is one for each gallery, so that a key opens no other."""

    def __init__(self, gallery: Path) -> None:
        self.gallery = gallery.resolve()
        self.folder = _homes() / hashlib.sha256(bytes(self.gallery)).hexdigest()[:16]
        self.scratch = self.folder / "scratch"
        self.certificate = self.folder / "certificate.pem"
        self._key = self.folder / "key"

    def key(self) -> str:
        """It outlives the console, so that a phone is still let in after the robot restarts."""
        with about(self._key):
            key = self._key.read_text(errors="replace").strip() if self._key.exists() else ""
        if len(key) < _KEY_LENGTH or not key.isascii():
            return self.new_key()
        return key

    def new_key(self) -> str:
        key = secrets.token_urlsafe(_KEY_BYTES)
        self._make()
        with replacing(self._key) as scratch:
            scratch.write_text(key)
        return key

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """For one console at a time. It clears away what a killed one left."""
        self._make()
        with (self.folder / "claim").open("w") as claim:
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Face3dError(
                    f"a console for {self.gallery} is running already; "
                    "`face3d console` prints its address"
                ) from None
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(mode=0o700)
            yield

    @contextmanager
    def announced(self, port: int, lan: bool) -> Iterator[Running]:
        """The sign counts only while it is locked, and the lock goes with the process."""
        with (self.folder / "running").open("w") as sign:
            json.dump([str(self.gallery), port, lan], sign)
            sign.flush()
            fcntl.flock(sign, fcntl.LOCK_EX)
            yield Running(self.gallery, port, lan)

    def _make(self) -> None:
        with about(self.folder):
            # As the gallery's folder is made, should this come first.
            for folder in (_homes().parent, _homes(), self.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def running_consoles() -> list[Running]:
    """This user's."""
    found = []
    for path in sorted(_homes().glob("*/running")):
        with path.open() as sign:
            try:
                fcntl.flock(sign, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                gallery, port, lan = json.load(sign)
                found.append(Running(Path(gallery), port, lan))
    return found


def _homes() -> Path:
    return user_data_path("face3d") / "console"
