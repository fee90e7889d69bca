"""People's details, and recent visits, through the services of a running recogniser."""

import time

import cv2
import numpy as np
from std_msgs.msg import String

from face3d.gallery.person import first_id
from face3d_msgs import srv
from face3d_msgs.msg import Face, PersonEvent
from tests.ros.rig import names


def picture(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def test_a_renamed_person_keeps_their_id_and_is_not_greeted_again(ros, gallery, demo):
    def call(kind, service, **fields):
        return ros.call(kind, f"face3d/{service}", **fields)

    ros.start("greeter", cooldown=0)
    ros.start("tof_driver")
    results = ros.recognizer(gallery=gallery, absence=3600.0)
    events = ros.listen(PersonEvent, "face3d/events")
    greetings = ros.listen(String, "face3d/greeting")
    ros.wait(lambda: ros.client.node.count_subscribers("/face3d/events") == 2, "the greeter")

    def seen():
        first = len(results)
        ros.client.play(demo / "enroll/ada")
        return ros.wait(lambda: [f for r in results[first:] for f in r.faces if f.name], "ada")[0]

    assert call(srv.SetSpokenName, "set_spoken_name", name="ADA", spoken_name="Ay-da").success
    assert seen().person_id == first_id("ada")
    assert call(srv.RenamePerson, "rename_person", name="ada", new_name="Ada King").success
    ros.wait(lambda: seen().name == "Ada King", "the new name")
    assert (
        "already"
        in call(srv.RenamePerson, "rename_person", name="ben", new_name="ada king").message
    )
    assert "same face" in call(srv.MergePeople, "merge_people", name="ben", into="Ada King").message
    assert "no expiry" in call(srv.SetExpiry, "set_expiry", name="ben", expires="soon").message
    assert call(srv.SetExpiry, "set_expiry", name="ben", expires="2099-01-02T03:04Z").success
    people = call(srv.ListPeople, "list_people")
    assert list(
        zip(people.names, people.ids, people.spoken_names, people.expires, strict=True)
    ) == [
        ("Ada King", first_id("ada"), "Ay-da", ""),
        ("ben", first_id("ben"), "", "2099-01-02T03:04:00+00:00"),
    ]
    assert call(srv.MergePeople, "merge_people", name="ben", into="Ada King", force=True).success
    assert [event.event for event in events].count("arrived") == 1
    assert [greeting.data for greeting in greetings] == ["Hello, Ay-da!"]

    # With no frame and no further call, only the node's own clock can erase her.
    assert ros.change_state("recognizer", "deactivate")
    assert call(srv.SetExpiry, "set_expiry", name="Ada King", expires="1s").success
    ros.wait(lambda: b"Ada King" not in gallery.read_bytes(), "the name to leave the file")
    assert list(call(srv.ListVisits, "list_visits").visits) == []


def test_recent_visits_are_listed_explained_enrolled_and_forgotten(ros, gallery, demo, tmp_path):
    ros.start("tof_driver")
    results, began = ros.recognizer(gallery=gallery), time.time()
    for scene in ("probe/ada", "spoof/ada", "probe/stranger"):
        ros.client.watch(demo / scene, results)
    assert ros.change_state("recognizer", "deactivate")
    stranger, fake, ada = ros.call(srv.ListVisits, "face3d/list_visits").visits
    assert [v.status for v in (stranger, fake, ada)] == [Face.UNKNOWN, Face.FAKE, Face.RECOGNIZED]
    assert (ada.name, bool(stranger.visitor), fake.visitor) == ("ada", True, "")
    assert began - 1 < ada.began.sec <= ada.ended.sec <= stranger.began.sec < time.time()
    assert picture(ada.thumbnail).std() > 10

    why = ros.call(srv.ExplainVisit, "face3d/explain_visit", id=ada.id)
    assert (why.candidates[0].name, why.candidates[0].score > why.threshold) == ("ada", True)
    assert len(why.cues) == len(why.cue_scores) > 0
    assert 0 < why.residual < 0.005
    assert min(picture(why.sample_picture).std(), picture(why.residual_picture).std()) > 10
    assert "no longer" in ros.call(srv.ExplainVisit, "face3d/explain_visit", id="x").message

    def enrol(visit, name, **options):
        return ros.call(srv.EnrollVisit, "face3d/enroll_visit", id=visit.id, name=name, **options)

    assert "picture" in enrol(fake, "eve").message
    assert not enrol(stranger, "ada").success
    assert enrol(ada, "ada", expires="1h").success
    assert enrol(stranger, "Cyprian", spoken_name="Sai").person_id == first_id("Cyprian")
    assert list(ros.call(srv.ListPeople, "face3d/list_people").expires) == ["", "", ""]
    assert ros.change_state("recognizer", "activate")
    assert names(ros.client.watch(demo / "probe/stranger", results)) == {"Cyprian"}
    assert results[-1].faces[0].spoken_name == "Sai"

    assert ros.change_state("recognizer", "deactivate")
    assert ros.set("recognizer", "visitors.memory", 1) is None
    ros.wait(lambda: not ros.call(srv.ListVisits, "face3d/list_visits").visits, "oblivion")
    assert not any(word in ros.log for word in ("Cyprian", stranger.visitor))
