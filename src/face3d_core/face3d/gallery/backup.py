"""A gallery to a file of its own, and back."""

import secrets
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from face3d.errors import Face3dError
from face3d.files import hidden_file, replacing
from face3d.gallery import format as stored
from face3d.gallery import templates
from face3d.gallery.database import GalleryDamaged
from face3d.gallery.journal import mark_at_random
from face3d.gallery.store import Gallery


def export_people(gallery: Gallery, names: Sequence[str], path: Path) -> None:
    """A gallery file of its own, with every sample, and the templates that hasten an import."""
    with replacing(path) as scratch, hidden_file(path.parent) as draft, draft.open("rb") as file:
        try:
            # SQLite opens files by name only. This one loses its name before it holds anyone.
            with closing(sqlite3.connect(f"{draft.absolute().as_uri()}?nolock=1", uri=True)) as db:
                for pragma in ("journal_mode = OFF", "synchronous = OFF", "secure_delete = ON"):
                    db.execute(f"PRAGMA {pragma}")
                draft.unlink()
                _fill(db, gallery, names)
        except sqlite3.OperationalError as error:
            raise Face3dError("cannot be written: the disk is full or failing") from error
        with scratch.open("wb") as target:
            shutil.copyfileobj(file, target)
    Gallery(path, read_only=True).close()  # drops the journal of a file that had this name


def _fill(db: sqlite3.Connection, gallery: Gallery, names: Sequence[str]) -> None:
    revision = secrets.randbits(62)
    db.execute(f"PRAGMA page_size = {stored.PAGE_SIZE}")
    with db:
        for statement in stored.SCHEMA:
            db.execute(statement)
        for person, samples, cached in gallery.records(names):
            templates.write(db, stored.insert_person(db, person, samples), cached)
        db.execute("UPDATE state SET revision = ?", (revision,))
        db.execute("UPDATE people SET stamp = ?", (revision,))
        mark_at_random(db)


def restore(path: Path, backup: Gallery, replace: bool) -> list[str] | None:
    """Make the gallery at `path` hold what `backup` does, and return whom that dropped.

    Only `replace` lets it drop anyone, or take the place of a damaged file, which gives None.
    """
    backup.check()
    try:
        with Gallery(path) as gallery:
            gallery.check(pixels=False)  # damaged ones are about to be replaced
            return gallery.become(backup, may_drop=replace)
    except GalleryDamaged as error:
        if not replace:
            raise Face3dError(
                f"{error}; nobody can tell whom a restore would drop, so it needs --replace"
            ) from error
    export_people(backup, backup.names(), path.resolve())
    return None
