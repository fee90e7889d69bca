"""What `face3d enroll NAME --live` runs: the guided enrolment action, with hints in a terminal."""

import json
import sys
from typing import Any

from rclpy.exceptions import InvalidNamespaceException

from face3d.errors import Face3dError
from face3d_recognition.client import Client


def enrol(namespace: str, **goal: Any) -> int:
    hints = [""]

    def show(feedback: Any) -> None:
        if feedback.hint != hints[-1]:
            hints.append(feedback.hint)
            print(f"{feedback.progress:4.0%}  {feedback.hint}", flush=True)

    with Client(namespace) as client:
        handle = client.guide(show, **goal)
        ending = client.ask(handle.get_result_async)
        try:
            result = client.result(ending, extra=goal["timeout"] + 60).result
        except KeyboardInterrupt:
            client.ask(handle.cancel_goal_async)
            result = client.result(ending).result
    if not result.success:
        raise Face3dError(result.message)
    print(f"enrolled {goal['name']}: {result.samples} samples")
    if result.message:
        print(f"face3d: {result.message}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(enrol(**json.loads(sys.argv[1])))
    except (Face3dError, InvalidNamespaceException) as error:
        print(f"face3d: {str(error).splitlines()[0]}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
