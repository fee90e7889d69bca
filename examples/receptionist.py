"""A receptionist: greets staff, asks visitors their name, and knows them until midnight."""

from contextlib import suppress

import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

from face3d_common import network
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import Enroll

AGAIN = 60.0  # seconds out of sight after which someone is spoken to again
PATIENCE = 5.0  # seconds out of sight after which a visitor will not answer


class Receptionist(Node):
    def __init__(self):
        super().__init__("receptionist")
        self.speech = self.create_publisher(String, "receptionist/say", 10)
        self.gaze = self.create_publisher(PointStamped, "receptionist/look_at", 1)
        self.enroll = self.create_client(Enroll, "face3d/enroll")
        self.create_subscription(RecognitionResult, "face3d/results", self.see, 10)
        self.create_subscription(String, "receptionist/name", self.hear, 10)
        self.met = {}  # when each person or visitor who was spoken to was last seen
        self.asked = None  # the face of the visitor who owes an answer
        self.storing = False

    def see(self, result):
        now = result.header.stamp.sec + result.header.stamp.nanosec / 1e9
        if self.asked and now - self.met[self.asked.visitor] > PATIENCE:
            del self.met[self.asked.visitor]
            self.asked = None
        self.met = {who: then for who, then in self.met.items() if now - then < AGAIN}
        for face in result.faces:
            who = face.person_id or face.visitor
            if self.asked and who == self.asked.visitor:
                self.asked = face  # their track may be a new one
            if who and who not in self.met and face.engaged and not self.storing:
                self.address(face, now)
            if who in self.met:
                self.met[who] = now
        if engaged := [face for face in result.faces if face.engaged]:  # nearest first
            self.gaze.publish(PointStamped(header=result.header, point=engaged[0].pose.position))

    def address(self, face, now):
        if face.name:
            self.met[face.person_id] = now
            self.say(f"Hello, {face.spoken_name}!")
        elif not self.asked:
            self.met[face.visitor], self.asked = now, face
            self.say("Welcome! What is your name?")

    def hear(self, name):
        if self.asked and not self.storing:
            self.storing, track = True, self.asked.track
            request = Enroll.Request(name=name.data, track=track, duration=0.0, expires="midnight")
            self.enroll.call_async(request).add_done_callback(self.stored)

    def stored(self, future):
        answer, self.storing = future.result(), False
        if answer.success:
            self.met[answer.person_id], self.asked = max(self.met.values(), default=0.0), None
            self.say("Thank you. I will know you until midnight.")
        else:
            self.get_logger().warning(f"not enrolled: {answer.hint_code or 'refused'}")
            self.say("Sorry, that did not work. Please look at me, and say your full name.")

    def say(self, text):
        self.speech.publish(String(data=text))


if __name__ == "__main__":
    network.configure()  # the same reach as face3d's nodes: this host alone, by default
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Receptionist())
