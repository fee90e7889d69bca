import sqlite3
from contextlib import closing

import numpy as np
import pytest

from face3d.config import Config
from face3d.gallery.store import Gallery
from face3d.matching.people import template_key
from face3d.pipeline import Pipeline
from tests.gallery.samples import write_gallery


@pytest.mark.parametrize(
    "damage",
    [
        "descriptor = zeroblob(length(descriptor))",
        "descriptor = substr(descriptor, 1, 40)",
        "descriptor = 7",
        "arrays = substr(arrays, 1, 900)",
        "pad = substr(pad, 1, 1032)",  # in a row of an earlier release
    ],
)
def test_a_damaged_template_is_never_used(demo_samples, tmp_path, damage):
    path = write_gallery(tmp_path / "g.db", {name: s[:1] for name, s in demo_samples.items()})
    before = Pipeline(Gallery(path), Config()).people
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        assert db.execute(f"UPDATE templates SET {damage} WHERE person = 1").rowcount == 1
    pipeline = Pipeline(Gallery(path), Config())
    assert np.allclose(pipeline.people.descriptors, before.descriptors, atol=1e-5)
    assert pipeline.match(demo_samples["ada"][1:2])[0].name == "ada"
    assert list(pipeline.gallery.descriptors(template_key(pipeline.matcher))) == ["ada", "ben"]
    assert pipeline.gallery.template(template_key(pipeline.matcher), "ada")
