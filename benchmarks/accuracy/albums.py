"""Prints how enrolment sorts albums of `lfw`'s held-out people: photos from different days."""

import logging
from contextlib import suppress
from dataclasses import replace

from face3d.config import Config
from face3d.enrolment.album import Album
from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io.sources import read_frames
from face3d.methods.fused.matcher import Fused
from training.paths import DATA
from training.real_faces import held_out

_STRANGERS = 5  # who are slipped into each album, one at a time


def kept(method: Fused, photos: list[Frame]) -> list[float]:
    """The stamps of those that an enrolment would use."""
    album = Album(Config())
    for photo in photos:
        album.add(photo)
    with suppress(Face3dError):
        return [face.frame.stamp for face in album.faces(method)]
    return []


def main() -> None:
    logging.disable(logging.WARNING)
    method, folder = Fused(Config().embedding), DATA / "lfw"
    people = sorted(name for name in held_out("lfw") if (folder / "enroll" / name).exists())
    strangers = iter(sorted(held_out("lfw") - {*people}))
    losing, slipped_in = [], []
    for name in people:
        own = [photo for part in ("enroll", "probe") for photo in read_frames(folder / part / name)]
        losing.append(len(kept(method, own)) < len(own))
        for _ in range(_STRANGERS):
            (other,) = read_frames(folder / "probe" / next(strangers))
            slipped_in.append(-1 in kept(method, [*own, replace(other, stamp=-1)]))
    print(f"people who lose a photo: {sum(losing)} of {len(losing)}")
    print(f"albums that keep a stranger's photo: {sum(slipped_in)} of {len(slipped_in)}")


if __name__ == "__main__":
    main()
