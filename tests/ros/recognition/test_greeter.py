import os

from std_msgs.msg import Header, String

from face3d_common.messages import time_message
from face3d_msgs.msg import Face, Hint, PersonEvent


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


def test_whom_it_greets_and_what_it_says_change_while_it_runs(ros, tmp_path):
    ros.start("greeter", engaged_only=True, visitor_template="Welcome!")
    events, hints = ros.publisher(PersonEvent, "face3d/events"), ros.publisher(Hint, "face3d/hints")
    speech = ros.listen(String, "face3d/speech")
    ros.wait(lambda: events.get_subscription_count() and hints.get_subscription_count(), "it")

    def tell(event, name="", **face):
        events.publish(PersonEvent(event=event, name=name, face=Face(verified=True, **face)))

    def said(count):
        ros.wait(lambda: len(speech) >= count, f"{count} texts")
        texts, speech[:] = [text.data for text in speech], []
        return texts

    tell("arrived", "passer-by", person_id="p1")
    tell("engaged", engaged=True)  # as yet nobody
    tell("arrived", "ada", person_id="p2", spoken_name="Ay-da", engaged=True)
    tell("engaged", "renamed", person_id="p2", engaged=True)
    tell("visitor_arrived", visitor="v1")
    tell("engaged", visitor="v1", engaged=True)
    tell("disengaged", "ben", person_id="p3", engaged=True)
    tell("engaged", "cy", person_id="p4", engaged=True)
    assert said(3) == ["Hello, Ay-da!", "Welcome!", "Hello, cy!"]

    (tmp_path / "de.yaml").write_text("closer: Näher!\nturn_left: Nach links!", encoding="utf-8")
    assert "absent.yaml" in ros.set("greeter", "phrases", str(tmp_path / "absent.yaml"))
    assert "voice" in ros.set("greeter", "voice", "--help")
    assert ros.set("greeter", "phrases", str(tmp_path / "de.yaml")) is None
    for code in ("closer", "turn_left", "turn_left"):  # the first does not hold for long enough
        hints.publish(Hint(code=code))
    assert said(1) == ["Nach links!"]

    assert ros.set("greeter", "template", "Hallo, {name}!") is None
    assert ros.set("greeter", "muted", True) is None
    tell("engaged", "dee", person_id="p5", engaged=True)
    events.wait_for_all_acked()
    for _ in range(2):  # the second is answered after the event was taken
        assert ros.set("greeter", "cooldown", 60) is None
    assert ros.set("greeter", "muted", False) is None
    tell("engaged", "eve", person_id="p6", engaged=True)
    assert said(1) == ["Hallo, eve!"]
