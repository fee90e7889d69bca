import random
import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from face3d.errors import Face3dError
from face3d.gallery.backup import export_people, restore
from face3d.gallery.expiry import NEVER, parse_expiry
from face3d.gallery.person import Person, first_id
from face3d.gallery.store import Gallery, GalleryChanged
from tests.gallery.samples import sample, template
from tests.gallery.test_store import traces

SOON, LATER = (datetime.now(UTC) + timedelta(days=days) for days in (1, 2))


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / "g.db") as gallery:
        gallery.add("ada", [sample(1)], spoken="Ay-da")
        ids = gallery.add("Vic Visitor", [sample(2, photo=True)], spoken="Victor", expires=SOON)
        gallery.store_template("key", "Vic Visitor", template(2), ids)
        yield gallery


@pytest.fixture
def move_to(monkeypatch):
    return lambda when: monkeypatch.setattr(time, "time", when.timestamp)


def holds_the_visitor(path):
    content = path.read_bytes()
    return any(piece in content for piece in [b"Victor", *traces("Vic Visitor", 2)])


def test_a_rename_keeps_the_id_the_stamp_and_the_template(gallery):
    ((_, _), (before, stamp)), revision = gallery.stamped(), gallery.revision
    gallery.rename("vic visitor", "Zed")
    gallery.set_spoken("zed", " Zee ")
    gallery.set_expiry("zed", LATER)
    with Gallery(gallery.path, read_only=True) as other:
        assert other.stamped()[1] == (Person(before.id, "Zed", "Zee", LATER), stamp)
        assert other.by_id(before.id).said == "Zee"
        assert (other.person("Vic Visitor"), list(other.descriptors("key"))) == (None, ["Zed"])
        assert other.revision == gallery.revision != revision


def test_a_newcomer_under_a_name_that_someone_left_has_another_id(gallery):
    gallery.rename("ada", "zoe")
    gallery.add("ada", [sample(3)])
    assert gallery.person("zoe").id == first_id("ADA") != gallery.person("ada").id
    assert len(gallery.person("ada").id) == len(first_id("ada"))


def test_no_two_people_of_an_export_share_a_stamp(gallery, tmp_path):
    export_people(gallery, gallery.names(), tmp_path / "copy.db")
    assert len(set(Gallery(tmp_path / "copy.db").stamps().values())) == 2


@pytest.mark.parametrize(
    ("name", "asked", "replace", "result"),
    [
        ("ada", SOON, False, None),
        ("ada", SOON, True, SOON),
        ("Vic Visitor", None, False, SOON),
        ("Vic Visitor", None, True, SOON),
        ("Vic Visitor", SOON - timedelta(hours=1), False, SOON),
        ("Vic Visitor", LATER, False, LATER),
        ("Vic Visitor", NEVER, False, None),
    ],
)
def test_more_looks_never_shorten_a_stay(gallery, name, asked, replace, result):
    before = gallery.person(name)
    gallery.add(name, [sample(3)], replace, expires=asked)
    assert gallery.person(name) == Person(before.id, name, before.spoken, result)


def test_bad_details_store_nothing(gallery):
    before = gallery.path.read_bytes()
    for details in ({"spoken": "a\nb"}, {"expires": datetime.now(UTC)}, {"expires": datetime.min}):
        with pytest.raises(Face3dError):
            gallery.add("cy", [sample(3)], **details)
    assert (gallery.person("cy"), gallery.path.read_bytes()) == (None, before)


@pytest.mark.parametrize("names", [("ada", "Vic Visitor"), ("Vic Visitor", "ada")])
def test_a_merge_keeps_every_sample_and_the_longer_stay(gallery, names):
    (moved,), kept, revision = gallery.sample_ids(names[0]), gallery.person(names[1]), 7
    with pytest.raises(GalleryChanged):
        gallery.merge(*names, expect_revision=revision)
    assert gallery.merge(*names) == Person(kept.id, kept.name, kept.spoken)
    assert (gallery.counts(), gallery.owner(moved)) == ({kept.name: 2}, kept.name)
    assert gallery.descriptors("key") == {}


def test_polling_the_revision_erases_someone_at_their_instant(gallery, move_to):
    move_to(SOON - timedelta(milliseconds=1))
    revision = gallery.revision
    assert holds_the_visitor(gallery.path)
    move_to(SOON)
    assert gallery.revision != revision
    assert not holds_the_visitor(gallery.path)
    assert list(gallery.path.parent.iterdir()) == [gallery.path]


def test_a_reader_that_only_polls_learns_of_an_expiry_that_another_set(gallery, move_to):
    reader = Gallery(gallery.path, read_only=True)
    gallery.set_expiry("ada", LATER)
    revisions, before = {reader.revision}, gallery.path.read_bytes()
    for when in (SOON, LATER):
        move_to(when)
        revisions.add(reader.revision)
    assert len(revisions) == 3
    assert (reader.people(), reader.counts(), reader.descriptors("key")) == ([], {}, {})
    assert (reader.samples("ada"), reader.by_id(first_id("ada")), reader.owner(1)) == (
        {},
        *[None] * 2,
    )
    assert gallery.path.read_bytes() == before


def test_an_expiry_does_not_wait_for_another_writer(gallery, move_to):
    revision = gallery.revision
    with closing(sqlite3.connect(gallery.path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        move_to(SOON)
        assert gallery.revision != revision
        assert gallery.names() == ["ada"]
        revision = gallery.revision
    gallery.add("Vic Visitor", [sample(5)], expect_revision=revision)
    assert gallery.people()[1] == Person(first_id("Vic Visitor"), "Vic Visitor")
    assert gallery.counts()["Vic Visitor"] == 1


def test_backups_carry_details_and_never_bring_back_the_expired(gallery, tmp_path, move_to):
    gallery.rename("ada", "Ada L.")
    export_people(gallery, gallery.names(), tmp_path / "saved.db")
    saved, people = Gallery(tmp_path / "saved.db", read_only=True), gallery.people()
    gallery.rename("Ada L.", "zoe")
    gallery.set_spoken("Vic Visitor", "")
    assert restore(gallery.path, saved, replace=False) == []
    assert gallery.people() == saved.people() == people
    records = saved.records(saved.names())
    next(records)
    move_to(SOON)
    assert list(records) == []
    restore(tmp_path / "new.db", saved, replace=False)
    export_people(saved, saved.names(), tmp_path / "again.db")
    assert not any(holds_the_visitor(tmp_path / name) for name in ("new.db", "again.db"))


def test_an_export_never_silently_misses_someone_who_was_merged_meanwhile(gallery):
    records = gallery.records(gallery.names())
    next(records)
    gallery.merge("Vic Visitor", "ada")
    with pytest.raises(GalleryChanged, match="meanwhile"):
        next(records)


def test_any_changes_by_two_writers_leave_both_with_what_the_file_holds(tmp_path):
    rng, writers = random.Random(0), [Gallery(tmp_path / "g.db") for _ in range(2)]
    for writer in writers:
        writer._database._connection.execute("PRAGMA synchronous = OFF")  # only for speed
    for seed in range(200):
        writer, (a, b), when = (
            rng.choice(writers),
            rng.choices("abcde", k=2),
            rng.choice([SOON, None]),
        )
        change, *arguments = rng.choice(
            [
                *[(writer.add, a, [sample(seed, side=2)], False, None, b, when)] * 2,
                (writer.rename, a, b),
                (writer.merge, a, b),
                (writer.set_expiry, a, when),
                (writer.remove, a),
            ]
        )
        with suppress(Face3dError):
            change(*arguments)
        with Gallery(writer.path, read_only=True) as fresh:
            assert writer.stamped() == fresh.stamped()
            assert len({person.id for person in fresh.people()}) == len(fresh.names())


@pytest.fixture
def in_berlin(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        (" Midnight ", "2031-03-29T23:00"),
        ("17:30", "2031-03-29T16:30"),
        ("9:00", "2031-03-30T07:00"),  # the clocks go forward in the night
        ("90m", "2031-03-29T13:30"),
        ("1.5 hours", "2031-03-29T13:30"),
        ("1d", "2031-03-30T12:00"),
        ("2031-03-30", "2031-03-30T22:00"),
        ("2031-04-01 08:00", "2031-04-01T06:00"),
        ("2031-04-01t08:00z", "2031-04-01T08:00"),
    ],
)
def test_typed_expiries(in_berlin, text, utc):
    now = datetime(2031, 3, 29, 12, tzinfo=UTC)
    assert parse_expiry(text, now) == datetime.fromisoformat(utc + "Z")


@pytest.mark.parametrize(
    "text", ["", "8", "0h", "-1h", "2 months", "25:00", "03/04/2031", "9" * 30 + "d", "0001-01-01"]
)
def test_what_is_no_expiry(text):
    with pytest.raises(Face3dError, match="expiry"):
        parse_expiry(text)
