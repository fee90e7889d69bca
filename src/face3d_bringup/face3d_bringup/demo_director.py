"""The demo's script: it plays simulated scenes to running nodes, and tells what they answer."""

import itertools
import sys
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path
from std_msgs.msg import String

from face3d.errors import Face3dError
from face3d_msgs.msg import Face, RecognitionResult
from face3d_msgs.srv import Enroll, ListPeople
from face3d_recognition.client import Client

# The recording, its title, and the name that it must get.
_SCENES = (
    ("probe/ada", "ada walks up", "ada"),
    ("probe/stranger", "A stranger walks up", ""),
    ("probe/ben", "ben walks up", "ben"),
    ("spoof/ada", "Someone holds up a photo of ada", ""),
)
_FIRST_START = 600.0  # seconds; a small board is slow to compile the kernels


def direct(client: Client) -> int:
    """Returns the demo's exit code: 0 only if every scene went as it should."""
    try:
        _run(client, get_package_share_path("face3d_bringup") / "demo")
    except Face3dError as error:
        print(f"\nThe demo failed: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print("\nTwo people were greeted once each. The stranger and the photo got no name.")
    return 0


def _run(client: Client, scenes: Path) -> None:
    print("Waiting for the recogniser. Its first start compiles kernels, for a minute or so.")
    client.patience = _FIRST_START
    client.call(ListPeople, "face3d/list_people")
    client.patience = 60.0
    results = client.listen(RecognitionResult, "face3d/results")
    greetings = client.listen(String, "face3d/greeting")
    print()
    for name in ("ada", "ben"):
        asked = client.send(Enroll, "face3d/enroll", name=name, duration=60.0)
        client.watch(scenes / "enroll" / name, results)
        answer = client.result(asked)
        if not answer.success:
            raise Face3dError(f"{name} was not enrolled: {answer.message}")
        print(f"{name} turns their head, and face3d/enroll stores {answer.samples} samples")
    for scene, title, name in _SCENES:
        print(f"\n{title}")
        greeted = len(greetings)
        faces = [face for result in client.watch(scenes / scene, results) for face in result.faces]
        _tell(faces, greetings[greeted:])
        if (names := {face.name for face in faces} - {""}) != {name} - {""}:
            raise Face3dError(f"{scene} was named {', '.join(names) or 'nobody'}")
        if scene.startswith("spoof") and all(face.status != Face.FAKE for face in faces):
            raise Face3dError("the photo was not called fake")
    if (said := [greeting.data for greeting in greetings]) != ["Hello, ada!", "Hello, ben!"]:
        raise Face3dError(f"the greetings were {said}")


def _tell(faces: list[Any], greetings: list[Any]) -> None:
    for (status, name), group in itertools.groupby(faces, lambda face: (face.status, face.name)):
        first, *rest = group
        verdict = f"{status} as {name}" if name else status
        print(f"  from {first.pose.position.z:.1f} m, {1 + len(rest):3} frames: {verdict}")
    for greeting in greetings:
        print(f'  greeter: "{greeting.data}"')


def main() -> int:
    with Client("demo") as client:
        return direct(client)
