"""The walk of docs/recording.md: "it called me Ada yesterday", from the robot to the fix."""

import csv
import json
from dataclasses import replace

from std_msgs.msg import String

from face3d.cli.main import main
from face3d.io.bags.bag import write_bag
from face3d.io.optics.upright import turn_upright
from face3d.io.sources import read_frames
from face3d_bringup.processes import config_file
from face3d_msgs.msg import PersonEvent, RecognitionResult
from face3d_msgs.srv import Enroll
from tests.ros.rig import names, nanoseconds, values

DAY = (
    ("probe/ada", "ada"),
    ("probe/stranger", "stranger"),
    ("spoof/ada", "spoof"),
    ("probe/ben", "ben"),
)


def simulate_day(demo, path):
    """The visits five seconds apart, seen by a camera that is mounted on its side."""
    frames = [
        replace(turn_upright(frame, -90), stamp=5.0 * visit + frame.stamp)
        for visit, (scene, _) in enumerate(DAY)
        for frame in read_frames(demo / scene)
    ]
    return write_bag(path, frames)


def test_record_label_evaluate_calibrate_replay(ros, gallery, demo, tmp_path, capsys):
    def face3d(*arguments):
        capsys.readouterr()
        assert main([*map(str, arguments), "--gallery", str(gallery)]) == 0
        return capsys.readouterr().out

    # The planted mistake: settings so lax that a stranger is given a name.
    lax, tuned, bag, labels = (tmp_path / n for n in ("lax.yaml", "tuned.yaml", "bag", "day.csv"))
    lax.write_text("decision: {threshold: -20, margin: 0}\nsensor: {roll: 90}\n")
    frames = simulate_day(demo, tmp_path / "day")
    ros.start("tof_driver")
    ros.recognizer(gallery=gallery, config=lax, absence=1.0)
    recorder = ros.start("recorder", bag=bag)
    events = ros.listen(PersonEvent, "face3d/events")
    ros.wait(lambda: ros.log.count("reading /tof/depth/image_raw, /tof/int") == 2, "the topics")
    ros.client.play(tmp_path / "day")
    ros.health("recorder", lambda status: int(values(status)["frames"]) == frames)
    assert ros.nodes.stop(recorder) == 0
    assert sum(event.event == "arrived" for event in events) >= 3

    face3d("label", bag, "-o", labels)
    with labels.open(encoding="utf-8-sig", newline="") as file:
        visits = list(csv.DictReader(file))
    assert len(visits) == len(DAY)
    assert visits[1]["recorded"]  # the moment that the engineer is looking for
    with labels.open("w", newline="") as file:
        writer = csv.DictWriter(file, visits[0], delimiter=";")
        writer.writeheader()
        writer.writerows(v | {"label": truth} for v, (_, truth) in zip(visits, DAY, strict=True))

    def named(config):
        """Of the visits: strangers who got a name, and enrolled people who got their own."""
        report = json.loads(face3d("evaluate", "--labels", labels, "--config", config, "--json"))
        return tuple(
            report["results"][0]["visits"][key] for key in ("strangers_named", "named_right")
        )

    assert named(lax)[0] == 1
    face3d("calibrate", "--labels", labels, "--config", lax, "-o", tuned)
    assert named(tuned) == (0, 2)

    before, live_events = gallery.read_bytes(), len(events)
    files = [f for n in ("playback", "replay") for f in ("--params-file", config_file(f"{n}.yaml"))]
    for node in ("tof_driver", "recognizer", "greeter"):
        given = {"gallery": gallery} if node == "recognizer" else {}
        ros.start(
            node, "replay", files, **given, **({} if node == "greeter" else {"config": tuned})
        )
    replay = ros.client_in("replay")
    results = replay.listen(RecognitionResult, "face3d/results")
    greetings = replay.listen(String, "face3d/greeting")
    replay.play(bag)
    ros.health("replay/tof_driver", lambda status: int(values(status)["frames"]) == frames)

    stamps = [frame.stamp for frame in read_frames(bag)]
    stranger = [r for r in results if stamps[44] + 0.01 < nanoseconds(r) / 1e9 < stamps[90] - 0.01]
    assert sum(len(result.faces) for result in stranger) > 10
    assert names(stranger) == set()
    ros.wait(lambda: len(greetings) == 2, "both greetings")
    assert [greeting.data for greeting in greetings] == ["Hello, ada!", "Hello, ben!"]
    assert not replay.call(Enroll, "face3d/enroll", name="eve").success
    assert all(event.event == "left" for event in events[live_events:])
    assert gallery.read_bytes() == before
