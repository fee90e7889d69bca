"""The greeter node: says hello to each person who arrives, and guides those who enrol."""

import shutil
import time
from collections.abc import Collection
from typing import Any

from pydantic import Field
from rclpy.time import Time
from std_msgs.msg import String

from face3d.config.settings import Settings
from face3d.errors import Face3dError
from face3d_common.node import Face3dNode, run
from face3d_common.parameters import Changeable
from face3d_msgs.msg import Hint, PersonEvent
from face3d_recognition.speech.phrases import read_phrases
from face3d_recognition.speech.voice import NO_ESPEAK, Voice, espeak

_STEADY = 0.5  # seconds for which a hint must hold to be worth saying
_AGAIN = 6.0  # seconds after which one that still holds is said again
_ARRIVALS = (PersonEvent.ARRIVED, PersonEvent.VISITOR_ARRIVED)


class GreeterSettings(Settings):
    template: str = Field(
        "Hello, {name}!", max_length=500, description="The greeting; {name} is the spoken name."
    )
    visitor_template: str = Field(
        "", max_length=500, description="The greeting for visitors; empty leaves them alone."
    )
    cooldown: float = Field(
        60.0, ge=0.0, le=604800.0, description="Seconds before a person is greeted again."
    )
    engaged_only: bool = Field(False, description="Greet only those who are engaged.")
    unverified: bool = Field(False, description="Also greet faces that no depth has verified.")
    phrases: str = Field(
        "", description="Say enrolment's hints: en, or a file of phrases. Empty says none."
    )
    muted: bool = Field(False, description="Say nothing, in text or aloud.")
    speak: bool = Field(False, description="Also say it aloud, through espeak-ng.")
    voice: str = Field("en", pattern=r"^\w[\w+/-]*$", description="The espeak-ng voice.")


class Greeter(Face3dNode):
    def __init__(self) -> None:
        super().__init__("greeter")
        self._settings = self.parameters.read(GreeterSettings, Changeable(["*"], self._change))
        self._phrases = read_phrases(self._settings.phrases)
        self._greeted: dict[str, float] = {}
        self._hint = self._said_hint = ""  # their codes
        self._said_at = -_AGAIN
        self._steady = self.every(_STEADY, self._say_hint)
        self._steady.cancel()
        self._voice = Voice(self, self._voice_in_force)
        self._greeting = self.publisher(String, "face3d/greeting")
        self._speech = self.publisher(String, "face3d/speech")
        self.subscribe(PersonEvent, "face3d/events", self._greet, 50)
        self.subscribe(Hint, "face3d/hints", self._hear_hint, 50)
        if self._settings.speak and not shutil.which("espeak-ng"):
            self.get_logger().warning(NO_ESPEAK)

    def _change(self, settings: GreeterSettings, keys: Collection[str]) -> None:
        if "voice" in keys and espeak(settings.voice, "", "-q") not in (None, NO_ESPEAK):
            raise Face3dError(f"espeak-ng has no voice {settings.voice}; see espeak-ng --voices")
        if "phrases" in keys:
            self._phrases = read_phrases(settings.phrases)
        self._settings = settings

    def _voice_in_force(self) -> str | None:
        settings = self._settings
        return settings.voice if settings.speak and not settings.muted else None

    def _greet(self, event: Any) -> None:
        settings, face = self._settings, event.face
        # The event's own time, so that a replay at any rate greets as the day did.
        now = Time.from_msg(event.header.stamp).nanoseconds / 1e9
        self._greeted = {
            who: then for who, then in self._greeted.items() if abs(now - then) < settings.cooldown
        }
        if settings.engaged_only:  # they may be known before they turn to the robot, or after
            due = face.engaged and event.event in (*_ARRIVALS, PersonEvent.ENGAGED)
        else:
            due = event.event in _ARRIVALS
        if event.name:
            who = face.person_id or event.name
            text = settings.template.replace("{name}", face.spoken_name or event.name)
        else:
            who, text = face.visitor, settings.visitor_template
        believed = face.verified or settings.unverified
        if due and believed and who and text and who not in self._greeted and not settings.muted:
            self._greeted[who] = now
            self._greeting.publish(String(data=text))
            self._say(text)

    def _hear_hint(self, hint: Any) -> None:
        if (now := time.monotonic()) - self._said_at > _AGAIN:
            self._hint = self._said_hint = ""
            self._said_at = now
        if hint.code != self._hint:
            self._hint = hint.code
            self._steady.reset()

    def _say_hint(self) -> None:
        self._steady.cancel()
        if self._hint != self._said_hint and not self._settings.muted:
            self._said_hint, self._said_at = self._hint, time.monotonic()
            if text := self._phrases.get(self._hint):
                self._say(text)

    def _say(self, text: str) -> None:
        self._speech.publish(String(data=text))
        self._voice.say(text)


def main() -> int:
    return run(Greeter)
