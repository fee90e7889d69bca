"""examples/receptionist.py against the real nodes, on a simulated morning."""

import sys
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import numpy as np
from geometry_msgs.msg import PointStamped
from std_msgs.msg import String

from face3d.io.bags.bag import write_bag
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from face3d_msgs.msg import Face, PersonEvent, RecognitionResult
from face3d_msgs.srv import ListPeople
from tests.conftest import ROOT
from tests.people import filmed
from tests.ros.rig import nanoseconds

EXAMPLE = ROOT / "examples" / "receptionist.py"


def comes_up(person, seed, aside=0.0):
    """From 1.1 m to 0.7 m, and stands there."""
    start, end = np.array([aside, 0, 1.1]), np.array([aside, 0, 0.7])
    return [*scenes.walk(person, start, end, 20, seed), *scenes.walk(person, end, end, 20, seed)]


def write_morning(head_model, folder):
    """A bag for each scene, two minutes apart, and the stamp of its last frame."""
    ada, ben, visitor = (random_person(head_model, seed) for seed in (9, 7, 13))  # as in the demo
    morning = {
        "host": scenes.together(comes_up(ada, 1, -0.17), comes_up(visitor, 2, 0.17)),
        "passer-by": scenes.walk_by(ben, 3),
        "print": scenes.held_print(ben, 4, 20),
        "return": comes_up(visitor, 5),
    }
    ends = {}
    for index, (name, scene) in enumerate(morning.items(), 1):
        frames = [replace(f, stamp=120 * index + f.stamp) for f in filmed(scene, seed=index)]
        write_bag(folder / name, frames)
        ends[name] = frames[-1].stamp
    return ends


def test_each_caller_of_a_morning_is_treated_rightly_and_once(ros, gallery, head_model, tmp_path):
    ros.start("tof_driver", clock=True, rate=0.5)
    ros.start("recognizer", gallery=gallery)
    ros.spawn(sys.executable, EXAMPLE)
    ends = write_morning(head_model, tmp_path)
    ros.call(ListPeople, "face3d/list_people")
    results, events = (
        ros.listen(RecognitionResult, "face3d/results"),
        ros.listen(PersonEvent, "face3d/events"),
    )
    said = ros.listen(String, "receptionist/say")
    gaze = ros.listen(PointStamped, "receptionist/look_at")
    answer = ros.publisher(String, "receptionist/name")
    ros.wait(answer.get_subscription_count, "the receptionist to listen")
    ros.wait(lambda: ros.client.node.count_subscribers("/tof/depth/image_raw"), "the recogniser")

    def play(scene):
        first = len(results)
        ros.client.play(tmp_path / scene)
        last = (ends[scene] - 0.01) * 1e9
        ros.wait(lambda: results and nanoseconds(results[-1]) > last, f"the end of {scene}")
        return [face for result in results[first:] for face in result.faces]

    faces = play("host")
    ros.wait(lambda: len(said) == 2, "a greeting and a question")
    assert {text.data for text in said} == {"Hello, ada!", "Welcome! What is your name?"}
    answer.publish(String(data="Vera Núñez"))
    ros.wait(lambda: len(said) == 3, "the answer")
    assert said[2].data.startswith("Thank you")
    assert len({face.visitor for face in faces} - {""}) == 1
    assert min(face.velocity.z for face in faces) < -0.3
    assert 0.6 < gaze[-1].point.z < 0.8

    looked = len(gaze)
    faces = play("passer-by")
    assert faces
    assert not any(face.engaged for face in faces)
    faces = play("print")
    assert Face.FAKE in {face.status for face in faces}
    assert not any(face.name or face.visitor or face.engaged for face in faces)
    assert (len(said), len(gaze)) == (3, looked)

    assert {face.name for face in play("return")} - {""} == {"Vera Núñez"}
    ros.wait(lambda: len(said) >= 4, "the greeting")
    assert [text.data for text in said[3:]] == ["Hello, Vera Núñez!"]
    happened = [(event.event, event.name) for event in events]
    for once in (("arrived", "ada"), ("visitor_arrived", ""), ("arrived", "Vera Núñez")):
        assert happened.count(once) == 1

    people = ros.call(ListPeople, "face3d/list_people")
    assert list(people.names) == ["ada", "ben", "Vera Núñez"]
    assert list(people.expires[:2]) == ["", ""]
    midnight = datetime.combine(date.today() + timedelta(days=1), time()).astimezone()
    assert datetime.fromisoformat(people.expires[2]) == midnight
    assert len(EXAMPLE.read_text().splitlines()) < 80
