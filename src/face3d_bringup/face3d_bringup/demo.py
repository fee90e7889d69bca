"""`make demo`: the nodes of demo.launch.py, started without launch."""

import sys
import tempfile
from pathlib import Path

from face3d_bringup.demo_director import direct
from face3d_bringup.processes import Nodes
from face3d_recognition.client import Client


def main() -> int:
    # The demo's people go into a gallery of their own, never the user's.
    with tempfile.TemporaryDirectory(prefix="face3d-demo-") as folder, Nodes() as nodes:
        quiet = ["--log-level", "warn"]
        gallery = Path(folder) / "gallery.db"
        for name, parameters in (
            ("tof_driver", {}),
            ("recognizer", {"gallery": gallery, "humans": False}),
            ("greeter", {}),
        ):
            process = nodes.start(name, parameters | {"network": "local"}, "demo", quiet)
            print(f"Started {name} (process {process.pid})")
        with Client("demo", nodes.domain) as client:
            client.check = nodes.check
            return direct(client)


if __name__ == "__main__":
    sys.exit(main())
