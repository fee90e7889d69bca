"""A robot and a viewer in two linked network namespaces. Run it under `unshare -rnm`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

ROBOT, VIEWER = "192.0.2.1", "192.0.2.2"  # set aside for examples; they exist only in here
CLOUDS = ("/face3d/scene", "/face3d/registered/probe", "/face3d/registered/gallery")


def ip(*commands):
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)


def robot(network, gallery, source):
    from face3d_bringup.processes import Nodes
    from face3d_msgs.msg import RecognitionResult
    from face3d_recognition.client import Client

    ip("link set lo up")
    # A claim on a domain holds in one network namespace, but shared memory would reach across.
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/dev/shm"], check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # A stock ROS on a laptop, which has been told the robot's address.
    env = {key: value for key, value in os.environ.items() if "PROFILES" not in key}
    with Nodes() as nodes:
        env |= {"ROS_DOMAIN_ID": str(nodes.domain), "ROS_STATIC_PEERS": ROBOT}
        patience = "120" if network == "subnet" else "6"
        command = ["unshare", "--net", sys.executable, __file__, "viewer", patience]
        laptop = subprocess.Popen(command, env=env, **pipes)
        try:
            laptop.stdout.readline()
            ip(f"link add name robot type veth peer name laptop netns {laptop.pid}")
            ip(f"address add {ROBOT}/24 dev robot", "link set robot up")
            laptop.stdin.write("linked\n")
            laptop.stdin.flush()
            laptop.stdout.readline()
            given = {"network": network} if network == "subnet" else {}
            nodes.start("tof_driver", given | {"loop": True})
            nodes.start("recognizer", given | {"gallery": gallery})
            with Client(domain=nodes.domain, patience=120) as client:
                client.check = nodes.check
                results = client.listen(RecognitionResult, "face3d/results")
                before = len(client.watch(Path(source), results))
                laptop.stdin.write("playing\n")
                laptop.stdin.flush()
                # Fast DDS logs to standard output.
                seen = json.loads(next(line for line in laptop.stdout if line.startswith("{")))
                laptop.send_signal(signal.SIGSTOP)
                client.play("")
                time.sleep(0.5)
                stalled = len(client.watch(Path(source), results))
        finally:
            laptop.kill()
    print(
        json.dumps({"viewer": seen, "answered_before": before, "answered_while_stalled": stalled})
    )


def viewer(patience):
    import rclpy
    from sensor_msgs.msg import PointCloud2

    from face3d_msgs.msg import RecognitionResult

    print("unshared", flush=True)
    input()
    ip("link set lo up", f"address add {VIEWER}/24 dev laptop", "link set laptop up")
    print("up", flush=True)
    input()
    rclpy.init()
    node, clouds = rclpy.create_node("viewer"), set()
    # Reliable, which is the worst case for the robot once this process is stopped.
    node.create_subscription(RecognitionResult, "/face3d/results", lambda _: None, 10)
    for topic in CLOUDS:
        node.create_subscription(
            PointCloud2, topic, lambda c, t=topic: c.width and clouds.add(t), 1
        )
    deadline = time.monotonic() + float(patience)
    while len(clouds) < len(CLOUDS) and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.1)
    seen = {
        "clouds": sorted(clouds),
        "nodes": [name for name in node.get_node_names() if name != "viewer"],
        "services": [
            name for name, _ in node.get_service_names_and_types() if "viewer" not in name
        ],
    }
    print(json.dumps(seen), flush=True)
    input()


if __name__ == "__main__":
    {"robot": robot, "viewer": viewer}[sys.argv[1]](*sys.argv[2:])
