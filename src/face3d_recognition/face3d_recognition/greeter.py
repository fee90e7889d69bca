"""The greeter node: says hello to each person who arrives."""

import shutil
import subprocess
from typing import Any

from pydantic import Field
from rclpy.time import Time
from std_msgs.msg import String

from face3d.config.settings import Settings
from face3d_common.node import Face3dNode, run
from face3d_msgs.msg import PersonEvent
from face3d_recognition.mailbox import Mailbox

_LONGEST_SPEECH = 30.0  # seconds; a sound device can block for ever


class GreeterSettings(Settings):
    template: str = Field(
        "Hello, {name}!", max_length=500, description="The greeting; {name} stands for the name."
    )
    cooldown: float = Field(
        60.0, ge=0.0, le=604800.0, description="Seconds before a person is greeted again."
    )
    unverified: bool = Field(False, description="Also greet faces that no depth has verified.")
    speak: bool = Field(False, description="Also say it aloud, through espeak-ng.")
    voice: str = Field("en", pattern=r"^\w[\w+/-]*$", description="The espeak-ng voice.")


class Greeter(Face3dNode):
    def __init__(self) -> None:
        super().__init__("greeter")
        self._settings = self.parameters.read(GreeterSettings)
        self._greeted: dict[str, float] = {}
        self._to_say = Mailbox[str](4)
        self._greeting = self.publisher(String, "face3d/greeting")
        self.create_subscription(PersonEvent, "face3d/events", self._greet, 50)
        if self._settings.speak and shutil.which("espeak-ng"):
            self.start_thread(self._speak)
        elif self._settings.speak:
            self.get_logger().warning("greeting in text only: sudo apt install espeak-ng")

    def _greet(self, event: Any) -> None:
        # The event's own time, so that a replay at any rate greets as the day did.
        now = Time.from_msg(event.header.stamp).nanoseconds / 1e9
        cooldown = self._settings.cooldown
        self._greeted = {n: then for n, then in self._greeted.items() if abs(now - then) < cooldown}
        believed = event.face.verified or self._settings.unverified
        if event.event == PersonEvent.ARRIVED and believed and event.name not in self._greeted:
            self._greeted[event.name] = now
            text = self._settings.template.replace("{name}", event.name)
            self._greeting.publish(String(data=text))
            self._to_say.put(text)

    def _speak(self) -> None:
        # The text goes in on standard input, where a name cannot be taken for an option.
        command = ["espeak-ng", "-v", self._settings.voice, "-b", "1", "--stdin"]
        while not self.stopping.is_set():
            if (text := self._to_say.take()) is None:
                continue
            try:
                done = subprocess.run(
                    command, input=text.encode(), capture_output=True, timeout=_LONGEST_SPEECH
                )
            except subprocess.TimeoutExpired:
                self.get_logger().warning("espeak-ng hung: check the sound device")
                continue
            if done.returncode:
                cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                self.get_logger().warning(f"espeak-ng failed: {cause}")


def main() -> int:
    return run(Greeter)
