"""Says texts aloud through espeak-ng, one after the other."""

import subprocess
from collections.abc import Callable

from face3d_common.scope import Scope
from face3d_recognition.mailbox import Mailbox

NO_ESPEAK = "greeting in text only: sudo apt install espeak-ng"
_LONGEST_SPEECH = 30.0  # seconds; a sound device can block for ever


class Voice:
    def __init__(self, scope: Scope, voice: Callable[[], str | None]) -> None:
        """`voice` is asked as each text's turn comes, and gives None for silence."""
        self._scope, self._voice = scope, voice
        self._to_say = Mailbox[str](4)
        scope.start_thread(self._run)

    def say(self, text: str) -> None:
        self._to_say.put(text)

    def _run(self) -> None:
        while not self._scope.stopping.is_set():
            text, voice = self._to_say.take(), self._voice()
            if text and voice and (failure := espeak(voice, text)):
                self._scope.node.get_logger().warning(failure, throttle_duration_sec=60.0)


def espeak(voice: str, text: str, *options: str) -> str | None:
    """Returns the cause of a failure."""
    # The text goes in on standard input, where a name cannot be taken for an option.
    command = ["espeak-ng", *options, "-v", voice, "-b", "1", "--stdin"]
    try:
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, timeout=_LONGEST_SPEECH
        )
    except FileNotFoundError:
        return NO_ESPEAK
    except subprocess.TimeoutExpired:
        return "espeak-ng hung: check the sound device"
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return f"espeak-ng failed: {cause}" if done.returncode else None
