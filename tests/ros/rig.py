"""Starts nodes for a test, and talks to them."""

import signal
import subprocess
import sys

import psutil
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from face3d_bringup.processes import Nodes
from face3d_common.messages import time_message
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import ListPeople
from face3d_recognition.client import Client

PATIENCE = 120.0  # seconds; the machine may be loaded, and kernels may need compiling
FACE3D = (sys.executable, "-m", "face3d.cli.main")


def names(results):
    return {face.name for result in results for face in result.faces} - {""}


def nanoseconds(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


class Rig:
    def __init__(self, stack, folder, monkeypatch):
        self._stack, self._log = stack, folder / "nodes.log"
        self._output = stack.enter_context(self._log.open("ab"))
        stack.callback(lambda: print(self.log))  # pytest shows it on a failure
        self.nodes = stack.enter_context(Nodes())
        monkeypatch.setenv("ROS_DOMAIN_ID", str(self.nodes.domain))
        self.client = self.client_in("")
        self.wait, self.listen, self.call = self.client.wait, self.client.listen, self.client.call
        self._diagnostics = []
        self.client.node.create_subscription(
            DiagnosticArray, "/diagnostics", self._diagnostics.append, 100
        )

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def client_in(self, namespace):
        client = self._stack.enter_context(Client(namespace, self.nodes.domain, PATIENCE))
        client.check = self.nodes.check
        return client

    def start(self, node, namespace="", arguments=(), **parameters):
        return self.nodes.start(node, parameters, namespace, arguments, self._output)

    def recognizer(self, client=None, **parameters):
        """Start one in the client's namespace, wait until it is ready, and gather its results."""
        client = client or self.client
        self.start("recognizer", client.node.get_namespace(), **parameters)
        client.call(ListPeople, "face3d/list_people")
        return client.listen(RecognitionResult, "face3d/results")

    def refusal(self, node, **parameters):
        """What a node says as it refuses to start."""
        before = len(self.log)
        process = self.start(node, **parameters)
        process.wait(PATIENCE)
        assert self.nodes.stop(process) == 2
        assert "Traceback" not in self.log
        return self.log[before:]

    def health(self, node, wanted=lambda status: True):
        """The next diagnostic status of `node` that is `wanted`, a test or a part of its text."""
        test = wanted if callable(wanted) else lambda status: wanted in status.message
        first = len(self._diagnostics)

        def found():
            statuses = (status for array in self._diagnostics[first:] for status in array.status)
            return next((s for s in statuses if s.name == node and test(s)), None)

        return self.wait(found, f"a status of {node}: {wanted}")

    def set(self, node, name, value):
        """Set a parameter, and return the reason of a refusal, or None."""
        change = [Parameter(name, value=value).to_parameter_msg()]
        (answer,) = self.call(SetParameters, f"{node}/set_parameters", parameters=change).results
        return None if answer.successful else answer.reason

    def change_state(self, node, transition):
        """By its number, as `ros2 lifecycle` does. True if it was made."""
        wanted = Transition(id=getattr(Transition, f"TRANSITION_{transition.upper()}"))
        return self.call(ChangeState, f"{node}/change_state", transition=wanted).success

    def state(self, node):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def wait_for_enrolment(self):
        self.health("recognizer", lambda status: values(status)["enrolling"] == "True")

    def publisher(self, kind, topic, qos=10):
        return self.client.node.create_publisher(kind, topic, qos)

    def spawn(self, *command):
        """A program in this domain, whose output is text on a pipe. It ends with the test."""
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # Under a shell's background job, Ctrl-C is inherited as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._stack.enter_context(process)
        self._stack.callback(_end, process)
        return process


def stream(ros, frames, publish, until, start=1000.0):
    """Publish the frames back and forth, with stamps of a device's own clock."""
    sent = 0

    def step():
        nonlocal sent
        header = Header(stamp=time_message(start + sent / 30), frame_id="their_frame")
        publish((frames + frames[::-1])[sent % (2 * len(frames))], header)
        sent += 1
        return until()

    ros.wait(step, "the recogniser to answer the stream")


def _end(process):
    """With its children, which a terminated `ros2 launch` would leave running."""
    if process.poll() is None:
        for member in (*psutil.Process(process.pid).children(recursive=True), process):
            member.terminate()


def values(status):
    return {pair.key: pair.value for pair in status.values}
