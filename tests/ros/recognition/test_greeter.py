import os

from std_msgs.msg import Header, String

from face3d_common.messages import time_message
from face3d_msgs.msg import Face, PersonEvent


def test_each_arrival_is_greeted_once_a_cool_down_and_names_stay_text(ros, tmp_path, monkeypatch):
    heard, voice = tmp_path / "heard", tmp_path / "espeak-ng"
    voice.write_text(f'#!/bin/sh\n{{ echo "$@"; cat; echo; }} >> "{heard}"\n')
    voice.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    ros.start("greeter", template="{name}: olá {0}", cooldown=60, speak=True, voice="pt")
    events, greetings = (
        ros.publisher(PersonEvent, "face3d/events"),
        ros.listen(String, "face3d/greeting"),
    )
    ros.wait(events.get_subscription_count, "the greeter to listen")

    odd = "-w x; $(José) {name.__class__}"
    for second, event, name in [
        (100, "arrived", "ada"),
        (110, "left", "ada"),
        (120, "arrived", "ada"),
        (121, "left", "ben"),
        (122, "arrived", "a picture"),
        (161, "arrived", "ada"),
        (162, "arrived", odd),
    ]:
        header, face = Header(stamp=time_message(second)), Face(verified=name != "a picture")
        events.publish(PersonEvent(header=header, event=event, name=name, face=face))
    ros.wait(lambda: heard.exists() and odd in heard.read_text(), "the last greeting to be spoken")
    ros.wait(lambda: len(greetings) >= 3, "the greetings")

    expected = ["ada: olá {0}", "ada: olá {0}", odd + ": olá {0}"]
    assert [greeting.data for greeting in greetings] == expected
    spoken = heard.read_text().splitlines()
    assert (set(spoken[::2]), spoken[1::2]) == ({"-v pt -b 1 --stdin"}, expected)
