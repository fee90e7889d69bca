import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from face3d.config import Config
from face3d.config.behaviour import VisitorSettings
from face3d.config.decision import DecisionSettings
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from tests.people import new_pipeline, recorded, watched, without_intensity


@pytest.fixture(scope="module")
def near(demo):
    """The end of each person's walk up to the camera."""
    return {who: recorded(demo, f"probe/{who}")[-8:] for who in ("ada", "ben", "stranger")}


def visit(pipeline, frames, start):
    return watched(pipeline, frames, start)[-1].visitor


def set_visitors(pipeline, **settings):
    pipeline.configure(pipeline.config.model_copy(update={"visitors": VisitorSettings(**settings)}))


@pytest.mark.parametrize("seen", [list, without_intensity])
def test_each_stranger_keeps_an_id_of_their_own(demo, near, seen):
    pipeline = new_pipeline()
    slow = [replace(frame, stamp=n / 5) for n, frame in enumerate(seen(near["ben"]))]
    ben = [pipeline.process(frame)[0].visitor for frame in slow][-1]
    ada = pipeline.process_still(replace(seen(near["ada"])[-1], stamp=10.0))[0].visitor
    assert len({ada, ben, ""}) == 3
    assert visit(pipeline, seen(recorded(demo, "enroll/ada")[:3]), 20) == ada
    assert visit(pipeline, seen(recorded(demo, "enroll/ben")[:3]), 30) == ben


def test_only_a_real_face_without_a_name_is_a_visitor(demo, demo_pipeline, near):
    assert {face.visitor for face in watched(demo_pipeline, recorded(demo, "probe/ada"))} == {""}
    assert visit(demo_pipeline, recorded(demo, "spoof/ada")[:5], 10) == ""
    assert visit(demo_pipeline, near["stranger"], 20).startswith("v")


def test_someone_who_is_nearly_named_becomes_a_visitor_only_after_a_wait(demo_pipeline, near):
    config = Config(decision=DecisionSettings(threshold=90))
    demo_pipeline.configure(config)
    faces = watched(demo_pipeline, (near["ada"] + near["ada"][::-1]) * 4)
    assert {(face.status, face.name) for face in faces} == {(Status.UNCERTAIN, None)}
    assert not faces[10].visitor
    assert faces[-1].visitor

    demo_pipeline.configure(Config())
    (face,) = watched(demo_pipeline, near["ada"][:1], 64 / 30)
    assert (face.track, face.name, face.visitor) == (faces[-1].track, "ada", "")


def test_visitors_are_forgotten_on_time_with_frames_or_without(near):
    pipeline, frames = new_pipeline(), near["ada"][-2:]
    first = visit(pipeline, frames, 0)
    assert visit(pipeline, frames, 590) == first
    assert visit(pipeline, frames, 0) == first  # stamps that jump back
    second = visit(pipeline, frames, 610)
    assert second not in (first, "")
    pipeline.idle(400)
    assert visit(pipeline, frames, 1010) == second  # the pause is not counted twice
    pipeline.idle(601)
    assert pipeline.recent() == []
    assert visit(pipeline, frames, 0) not in (first, second, "")


def test_the_one_seen_longest_ago_makes_room(near):
    pipeline = new_pipeline()
    set_visitors(pipeline, most=2, recent=2)
    ids = {
        who: pipeline.process_still(replace(frames[-1], stamp=10.0 * n))[0].visitor
        for n, (who, frames) in enumerate(near.items())
    }
    assert [each.face.visitor for each in pipeline.recent()] == [ids["stranger"], ids["ben"]]
    assert visit(pipeline, near["ben"][-2:], 30) == ids["ben"]
    assert visit(pipeline, near["ada"][-2:], 40) != ids["ada"]


def test_no_memory_forgets_at_once_and_keeps_nothing(near):
    pipeline = new_pipeline()
    assert visit(pipeline, near["ada"][:2], 0)
    set_visitors(pipeline, memory=0)
    faces = watched(pipeline, near["ada"][2:], 2 / 30)
    assert ({face.visitor for face in faces}, pipeline.recent()) == ({""}, [])
    pixels = [weakref.ref(face.sample.frame.depth) for face in faces]
    del faces
    pipeline.reset()
    gc.collect()
    assert not any(each() is not None for each in pixels)


def test_only_live_settings_can_change(demo_pipeline):
    with pytest.raises(Face3dError, match="method cannot change"):
        demo_pipeline.configure(Config(method="colored_icp"))
    assert demo_pipeline.config.method == "fused"


def test_visitors_are_matched_on_the_executor(near):
    with ThreadPoolExecutor(1) as executor:
        pipeline, ids = new_pipeline(executor), []
        for start in (0, 10):
            for step, frame in enumerate(near["ada"]):
                (face,) = pipeline.process(replace(frame, stamp=start + step / 30))
                executor.submit(int).result()
            ids.append(face.visitor)
    assert ids[0] == ids[1] != ""


def test_nothing_of_a_visitor_reaches_the_disk(tmp_path, demo_samples, near, caplog):
    written, watching = [], []

    def audit(event, arguments):
        opens = event == "open" and arguments[2] & 3  # for writing
        if watching and (opens or event in ("sqlite3.connect", "os.mkdir", "tempfile.mkstemp")):
            written.append(arguments[0])

    def files():
        return {path: path.read_bytes() for path in tmp_path.iterdir()}

    with Gallery(tmp_path / "gallery.db") as gallery:
        gallery.add("ada", demo_samples["ada"])
        pipeline = Pipeline(gallery, Config())
        visit(pipeline, near["ben"], 0)  # compiles and caches what any face needs
        sys.addaudithook(audit)
        before = files()
        watching.append(True)
        with caplog.at_level("DEBUG", "face3d"):
            ids = [visit(pipeline, near["stranger"], start) for start in (10, 20)]
            pipeline.idle(10)
        watching.clear()
        assert ids[0] == ids[1] != ""
        assert (written, caplog.text) == ([], "")
        assert files() == before


def test_an_enrolled_visitor_who_is_removed_leaves_nothing_in_memory(demo_pipeline, near):
    demo_pipeline.gallery.remove("ben")
    ben = demo_pipeline.process_still(replace(near["ben"][-1], stamp=0.0))[0].visitor
    first = demo_pipeline.process_still(replace(near["stranger"][-1], stamp=10.0))[0].visitor
    face = watched(demo_pipeline, near["stranger"], 20)[-1]
    assert face.visitor == first
    enrolment = Enrolment(demo_pipeline, track=face.track)
    enrolment.recall()
    enrolment.commit("cy")
    face = watched(demo_pipeline, near["stranger"][-1:], 20.3)[-1]
    assert (face.name, face.visitor) == ("cy", "")
    demo_pipeline.idle(5)
    pixels = [weakref.ref(each.face.sample.frame.depth) for each in demo_pipeline.recent()[:2]]
    del enrolment, face

    demo_pipeline.gallery.remove("cy")
    demo_pipeline.idle(6)
    gc.collect()
    assert not any(each() is not None for each in pixels)
    assert [each.face.visitor for each in demo_pipeline.recent()] == [ben]
    assert visit(demo_pipeline, near["stranger"], 40) != first


def test_a_visitor_who_is_enrolled_by_other_means_ends_too(near, demo_samples):
    pipeline = new_pipeline()
    ids = [pipeline.process_still(near[who][-1])[0].visitor for who in ("ada", "ben")]
    pipeline.idle(5)
    pipeline.gallery.add("ada", demo_samples["ada"])
    pipeline.idle(6)
    assert [*pipeline.visits.visitors()] == ids[1:]
    pipeline.gallery.remove("ada")
    pipeline.idle(7)
    assert [each.face.visitor for each in pipeline.recent()] == ids[1:]
