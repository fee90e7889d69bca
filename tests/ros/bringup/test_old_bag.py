"""A bag that release 0.1.0 recorded holds that release's messages, and must still be of use."""

import csv
import json

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from face3d.cli.main import main
from face3d.io.bags.bag import write_bag
from face3d.io.bags.files import Bag
from face3d.io.bags.writer import BagWriter, Topic
from face3d.io.ros import cdr
from face3d_bringup.processes import config_file
from face3d_msgs.msg import PersonEvent
from tests.people import recorded
from tests.ros.rig import names

DEFINITIONS = {
    "Candidate": "string name\nfloat32 score",
    "Face": "uint32 track\nstring id\nstring status\nstring name\nfloat32 confidence\n"
    "bool verified\nCandidate[] candidates\nfloat32 threshold\nstring reason\nint32[4] box\n"
    "geometry_msgs/Pose pose",
    "RecognitionResult": "std_msgs/Header header\nFace[] faces",
    "PersonEvent": "std_msgs/Header header\nstring event\nstring name\nFace face",
}


def write_old_bag(path, frames, faces):
    """The frames, with results and events that call the face in each by ben's name."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in DEFINITIONS.items():
        store.register(get_types_from_msg(text, f"face3d_msgs/msg/{name}"))

    def make(kind, *fields):
        package, _, name = kind.rpartition("/")
        return store.types[f"{package or 'face3d_msgs'}/msg/{name}"](*fields)

    write_bag(path.with_name("frames"), frames)
    camera = Bag(path.with_name("frames"))
    with BagWriter(path) as bag:
        for topic, time, data in camera.messages(list(camera.types)):
            bag.write(cdr.topic(topic, camera.types[topic]), time, bytes(data))
        for frame, seen in zip(frames, faces, strict=True):
            time = round(frame.stamp * 1e9)
            header = make(
                "std_msgs/Header", make("builtin_interfaces/Time", *divmod(time, 10**9)), ""
            )
            for found in seen:
                place = make("geometry_msgs/Point", *found.position)
                pose = make(
                    "geometry_msgs/Pose", place, make("geometry_msgs/Quaternion", 0, 0, 0, 1)
                )
                fits, box = [make("Candidate", "ben", 9.0)], np.array(found.box, np.int32)
                face = make(
                    "Face", 1, "a1", "recognized", "ben", 1.0, True, fits, 3.0, "", box, pose
                )
                for topic, message in (
                    ("results", make("RecognitionResult", header, [face])),
                    ("events", make("PersonEvent", header, "arrived", "ben", face)),
                ):
                    kind = message.__msgtype__
                    definition = store.generate_msgdef(kind, ros_version=2)[0]
                    data = bytes(store.serialize_cdr(message, kind))
                    bag.write(Topic(f"/face3d/{topic}", kind, definition), time, data)


def test_it_is_labelled_evaluated_and_replayed(ros, gallery, demo, demo_pipeline, tmp_path, capsys):
    bag, labels, frames = tmp_path / "bag", tmp_path / "day.csv", recorded(demo, "probe/ada")
    write_old_bag(bag, frames, list(map(demo_pipeline.process, frames)))
    files = [f for n in ("playback", "replay") for f in ("--params-file", config_file(f"{n}.yaml"))]
    ros.start("tof_driver", arguments=files)

    assert main(["label", str(bag), "-o", str(labels), "--gallery", str(gallery)]) == 0
    with labels.open(encoding="utf-8-sig", newline="") as file:
        (visit,) = csv.DictReader(file)
    assert visit["recorded"] == "ben"
    with labels.open("w", newline="") as file:
        csv.writer(file).writerows([visit, (visit | {"label": "ada"}).values()])
    capsys.readouterr()
    assert main(["evaluate", "--labels", str(labels), "--json", "--gallery", str(gallery)]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["visits"]["named_right"] == 1

    results = ros.recognizer(arguments=files, gallery=gallery)
    events = ros.listen(PersonEvent, "face3d/events")
    assert names(ros.client.watch(bag, results)) == {"ada"}
    assert [event.name for event in events if event.event == "arrived"] == ["ada"]
