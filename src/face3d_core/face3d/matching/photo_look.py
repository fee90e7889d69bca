"""What is compared between two photos: the face alone, without hair, clothes or backdrop."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.embedder import Embedder
from face3d.matching.matcher import Template
from face3d.matching.photo_texture import texture
from face3d.matching.signature import probe_signature
from face3d.photos.landmarks import face_of
from face3d.photos.sample import probe_sample


@dataclass(frozen=True, eq=False)
class PhotoLook:
    view: Array  # as in `Sample`
    signature: Array
    texture: Array
    coarse: Array
    blur: float


def photo_look(sample: Sample, embedder: Embedder | None) -> PhotoLook:
    """It goes by the pixels alone, so that enrolled photos and probes are treated alike."""
    face = face_of(sample)
    plain = probe_sample(face)
    return PhotoLook(plain.view, probe_signature([plain], embedder), *texture(face, plain.view))


def packed(looks: Sequence[PhotoLook]) -> Template:
    names = [field.name for field in fields(PhotoLook)]
    return {f"photo_{name}": np.array([getattr(look, name) for look in looks]) for name in names}


def unpacked(template: Template) -> list[PhotoLook]:
    """Empty for a person who has no photos."""
    columns = (template.get(f"photo_{field.name}", ()) for field in fields(PhotoLook))
    return [PhotoLook(*row) for row in zip(*columns, strict=True)]
