"""The demo: simulated people enrol, walk up and are greeted. It ends by itself."""

import atexit
import tempfile

from face3d_bringup.launching import describe, node


def nodes(_):
    given = {"namespace": "demo", "network": "local"}
    folder = tempfile.TemporaryDirectory(prefix="face3d-demo-")
    atexit.register(folder.cleanup)
    return [
        node("tof_driver", given),
        node("recognizer", given, fixed={"gallery": f"{folder.name}/gallery.db", "humans": False}),
        node("greeter", given),
        node("demo_director", given, once=True),
    ]


def generate_launch_description():
    return describe(nodes)
