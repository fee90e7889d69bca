from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from face3d.enrolment.importing import import_person
from face3d.errors import Face3dError
from face3d.gallery.backup import export_people
from face3d.gallery.person import Person, first_id
from face3d.gallery.store import Gallery
from face3d.matching.people import template_key
from face3d.methods.fused import signature as part
from tests.people import enrol, new_pipeline, recorded

SOON = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture
def laptop(demo_samples):
    """Its people have their templates, as after an enrolment."""
    pipeline = new_pipeline()
    pipeline.gallery.add("ada", demo_samples["ada"][:5], spoken="Ay-da", expires=SOON)
    pipeline.gallery.add("ben", demo_samples["ben"][:5])
    pipeline.gallery.rename("ada", "Ada L.")
    assert len(pipeline.people) == 2
    return pipeline


@pytest.fixture
def robot(monkeypatch):
    """`embedded` has an entry for each look that its network has run on."""
    pipeline, embedded = new_pipeline(), []
    kind = type(pipeline.matcher.embedder)
    run = kind.__call__
    monkeypatch.setattr(kind, "__call__", lambda *a: embedded.append(1) or run(*a))
    pipeline.embedded = embedded
    return pipeline


def cache(pipeline, name, template):
    gallery = pipeline.gallery
    gallery.store_template(template_key(pipeline.matcher), name, template, gallery.sample_ids(name))


def test_an_export_is_imported_whole_for_one_embedding_a_person(laptop, robot, tmp_path):
    export_people(laptop.gallery, laptop.gallery.names(), tmp_path / "all.db")
    with Gallery(tmp_path / "all.db", read_only=True) as saved:
        for name in saved.names():
            assert import_person(robot, saved, name) == (name, 5)
    assert robot.gallery.people() == laptop.gallery.people()
    assert robot.gallery.rows("ben") == laptop.gallery.rows("ben")
    assert np.array_equal(robot.people.descriptors, laptop.people.descriptors)
    assert len(robot.embedded) == 2


def test_without_templates_the_details_come_too(laptop, robot):
    bare = Gallery.in_memory()
    laptop.gallery.copy_to(bare, ["Ada L."])
    import_person(robot, bare, "Ada L.")
    assert robot.gallery.people() == [Person(first_id("ada"), "Ada L.", "Ay-da", SOON)]


def test_someone_who_is_here_keeps_their_name_and_their_stay(laptop, robot, demo_samples):
    robot.gallery.add("ada", demo_samples["ada"][:4])
    assert import_person(robot, laptop.gallery, "Ada L.") == ("ada", 1)
    assert import_person(robot, laptop.gallery, "Ada L.") == ("ada", 0)
    assert robot.gallery.people() == [Person(first_id("ada"), "ada")]
    import_person(robot, laptop.gallery, "Ada L.", replace=True)
    assert robot.gallery.people() == [Person(first_id("ada"), "ada", "Ay-da", SOON)]


def test_a_namesakes_id_joins_no_two_faces(laptop, robot, demo_samples):
    robot.gallery.add("ada", demo_samples["ben"][:2])
    import_person(robot, laptop.gallery, "Ada L.")
    assert robot.gallery.counts() == {"ada": 2, "Ada L.": 5}
    assert len({person.id for person in robot.gallery.people()}) == 2


def test_a_template_spares_no_check(laptop, robot, demo_samples):
    robot.gallery.add("Benjamin", demo_samples["ben"][5:7])
    robot.gallery.add("Ada L.", demo_samples["ben"][7:8])
    laptop.gallery.add("both", demo_samples["ada"][:2] + demo_samples["ben"][:2])
    assert len(laptop.people) == 3
    causes = {"ben": "already enrolled as", "Ada L.": "not agree", "both": "not all show the same"}
    for name, cause in causes.items():
        with pytest.raises(Face3dError, match=cause):
            import_person(robot, laptop.gallery, name)
    assert robot.gallery.counts() == {"Ada L.": 1, "Benjamin": 2}


def scaled(descriptor, place, factor):
    descriptor = descriptor.copy()
    descriptor[:, place] *= factor
    return descriptor


@pytest.mark.parametrize(
    "forged",
    [
        lambda own, other: other,
        lambda own, other: own | {"descriptor": other["descriptor"]},
        lambda own, other: (
            own | {"descriptor": np.vstack([own["descriptor"], other["descriptor"]])}
        ),
        lambda own, other: own | {"descriptor": scaled(own["descriptor"], part.EMBEDDING, 3)},
        lambda own, other: own | {"descriptor": scaled(own["descriptor"], part.STRENGTH, np.nan)},
        lambda own, other: own | {"used": own["used"] + 9},
        lambda own, other: {"descriptor": own["descriptor"][:, :9]},
    ],
)
def test_a_template_that_is_not_the_samples_own_is_made_again(laptop, robot, forged):
    own, other = (laptop.people.template(name) for name in ("Ada L.", "ben"))
    cache(laptop, "Ada L.", forged(own, other))
    import_person(robot, laptop.gallery, "Ada L.")
    assert robot.people.descriptors == pytest.approx(own["descriptor"], abs=1e-4)


def test_a_sample_that_was_slipped_in_under_a_template_is_found(laptop, robot, demo_samples):
    own = laptop.people.template("Ada L.")
    laptop.gallery.add("eve", demo_samples["ada"][:3] + demo_samples["ben"][:2])
    cache(laptop, "eve", own)
    with pytest.raises(Face3dError, match="not all show the same"):
        import_person(robot, laptop.gallery, "eve")


def test_depth_with_colour_takes_the_short_way_too(robot, data):
    laptop = new_pipeline()
    enrol(laptop, "vi", recorded(data, "rap3df_v1_rgbd/enroll/v02"))
    robot.embedded.clear()
    assert (import_person(robot, laptop.gallery, "vi"), len(robot.embedded)) == (("vi", 2), 1)
    robot.gallery.rename("vi", "Viola")
    laptop.gallery.remove("vi")
    enrol(laptop, "vi", recorded(data, "rap3df_v1_rgbd/probe/v02")[:1])
    with pytest.raises(Face3dError, match="already enrolled as Viola"):
        import_person(robot, laptop.gallery, "vi")
