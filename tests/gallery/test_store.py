import random
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from face3d.errors import Face3dError
from face3d.gallery import database
from face3d.gallery.format import encode_sample
from face3d.gallery.store import Gallery, GalleryChanged
from tests.gallery.samples import assert_equal, sample, template


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder?#" / "gallery.db"


@pytest.fixture
def gallery(path):
    with Gallery(path) as gallery:
        yield gallery


def test_samples_are_on_disk_exactly_when_add_returns(gallery, path):
    assert gallery.names() == []
    samples = [sample(1), sample(2, lit=False), sample(3, photo=True)]
    ids = gallery.add("ada", samples)
    with Gallery(path, read_only=True) as other:
        assert list(other.samples("ada")) == ids == other.sample_ids("ada")
        for got, expected in zip(other.samples("ada").values(), samples, strict=True):
            assert_equal(got, expected)
        assert list(other.samples("ada", only=ids[1])) == [ids[1]]
        assert [info.is_photo for info in other.sample_info("ada")] == [False, False, True]
        with pytest.raises(Face3dError, match="read-only"):
            other.remove("ada")
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_bad_sample_stores_nothing(gallery):
    gallery.add("ada", [sample(1)])
    for bad in (
        replace(sample(3), pose=np.full((4, 4), np.nan)),
        replace(sample(3), pose=np.eye(3)),
        replace(sample(3), frame=replace(sample(3).frame, colour=np.zeros((24, 25, 3)))),
    ):
        with pytest.raises(Face3dError):
            gallery.add("ada", [sample(2), bad], replace=True)
    assert_equal(*gallery.samples("ada").values(), sample(1))


@pytest.mark.parametrize(
    "name", ["José O'Neil", "../x", "<b>", "=1+1", "'; DROP TABLE people", "李", "007"]
)
def test_names_stay_text(gallery, path, name):
    gallery.add(name, [sample(1)])
    assert Gallery(path).names() == [name]
    assert [entry.name for entry in path.parent.iterdir()] == ["gallery.db"]


def test_spellings_of_one_name_are_one_person(gallery):
    gallery.add(" Jose\u0301 Luis ", [sample(1)])
    gallery.add("JOSÉ\u00a0 lu\u200bis", [sample(2)])
    assert gallery.counts() == {"José Luis": 2}
    assert gallery.resolve("josé luis") == "José Luis"
    assert gallery.resolve("Jose Luis") is None
    gallery.rename("José Luis", "O'Neil")
    assert gallery.resolve("O\u2019Neil") == "O'Neil"


@pytest.mark.parametrize(
    "name", ["", " \u200b", "a\nb", "\x1b[2J", "a\u202eb", "\udc80", "x" * 101]
)
def test_what_is_no_name(gallery, name):
    with pytest.raises(Face3dError, match="name"):
        gallery.add(name, [sample(1)])


def test_rename_and_remove(gallery):
    first, second = gallery.add("ada", [sample(1), sample(2)])
    gallery.add("ben", [sample(3)])
    with pytest.raises(Face3dError, match="already"):
        gallery.rename("ada", "BEN")
    gallery.rename("ada", "Ada")
    gallery.rename("ada", "zoe")
    gallery.remove_sample(first)
    assert gallery.counts() == {"ben": 1, "zoe": 1}
    gallery.remove_sample(second)
    assert gallery.names() == ["ben"]
    for refused in (lambda: gallery.remove("zoe"), lambda: gallery.remove_sample(10**30)):
        with pytest.raises(Face3dError):
            refused()


def test_another_writers_change_shows_in_revision_and_stamps(gallery, path):
    gallery.add("ada", [sample(1)])
    gallery.add("ben", [sample(2)])
    revision, stamps = gallery.revision, gallery.stamps()
    with Gallery(path) as other:
        other.store_template("key", "ada", template(1), other.sample_ids("ada"))
        assert gallery.revision == revision
        other.add("ben", [sample(3)])
    assert gallery.revision != revision
    assert [gallery.stamps()[name] == stamps[name] for name in ("ada", "ben")] == [True, False]
    with pytest.raises(GalleryChanged):
        gallery.add("cy", [sample(4)], expect_revision=revision)


def test_a_file_that_has_long_been_quiet_is_not_read_but_still_watched(gallery, path, monkeypatch):
    monkeypatch.setattr(database, "_TICK_NS", 30_000_000)
    gallery.add("ada", [sample(1)])
    statements, revisions = [], set()
    gallery._database._connection.set_trace_callback(statements.append)
    for name in ("bea", "cat", "dee"):
        time.sleep(0.04)
        revisions.add(gallery.revision)
        statements.clear()
        assert (gallery.revision in revisions, statements) == (True, [])
        with Gallery(path) as other:
            other.rename(other.names()[0], name)
    assert len(revisions | {gallery.revision}) == 4


def test_revision_does_not_wait_for_a_writer(gallery, path):
    revision = gallery.revision
    with closing(sqlite3.connect(path)) as writer, ThreadPoolExecutor() as pool:
        writer.execute("BEGIN EXCLUSIVE")
        assert pool.submit(lambda: gallery.revision).result(20) == revision


def test_a_replaced_or_deleted_file_is_followed(gallery, path, tmp_path):
    gallery.add("ada", [sample(1)])
    shutil.copy(path, tmp_path / "backup")
    gallery.add("ben", [sample(2)])
    revision = gallery.revision
    (tmp_path / "backup").replace(path)
    assert gallery.revision != revision
    assert gallery.names() == ["ada"]
    path.unlink()
    assert gallery.names() == []


def test_templates_are_a_cache_that_never_outlives_its_samples(gallery):
    ids = gallery.add("ada", [sample(1)])
    gallery.store_template("key", "ada", template(1), ids)
    assert np.array_equal(gallery.template("key", "ada")["file"], template(1)["file"])
    assert np.array_equal(gallery.descriptors("key")["ada"], template(1)["descriptor"])
    assert gallery.template("other", "ada") is None
    gallery.add("ada", [sample(2)])
    gallery.store_template("key", "ada", template(1), ids)
    assert gallery.descriptors("key") == {}


def test_threads_share_one_gallery():
    gallery = Gallery.in_memory()

    def work(index):
        gallery.add(f"p{index % 10}", [sample(index)])
        return gallery.revision, gallery.samples(f"p{index % 10}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))
    assert list(gallery.counts().values()) == [10] * 10


def traces(name, seed):
    """Pieces of everything that the gallery stores about a person."""
    *_, label, _, _, geometry, _, depth, intensity, colour = encode_sample(sample(seed, photo=True))
    blobs = geometry, depth, intensity, colour, template(seed)["descriptor"].tobytes()
    pieces = [blob[at : at + 16] for blob in blobs for at in range(0, len(blob) - 16, 100)]
    return [name.encode(), name.lower().encode(), label.encode() + b"\x19", *pieces]


def test_no_byte_of_a_removed_person_is_left(gallery, path):
    """With so many people, and in such an order, that SQLite splits and merges its pages."""
    gallery._database._connection.execute("PRAGMA synchronous = OFF")  # only for speed
    rng, present, gone = random.Random(0), {}, {}
    for seed in range(150):
        name = f"Person-{seed}-{'x' * rng.randrange(40)}."
        ids = gallery.add(name, [sample(seed, photo=True)])
        gallery.store_template("key", name, template(seed), ids)
        present[name] = seed
        if rng.random() < 0.4:
            name = rng.choice(list(present))
            gallery.remove(name)
            gone[name] = present.pop(name)
    (file,) = path.parent.iterdir()
    content = file.read_bytes()
    assert not [n for n, seed in gone.items() if any(piece in content for piece in traces(n, seed))]
    for name, seed in present.items():  # the search does find what is there
        assert np.mean([piece in content for piece in traces(name, seed)]) > 0.8
