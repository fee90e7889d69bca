"""The library's faces as ROS messages.

Every number is cast: rclpy silently corrupts a numpy scalar or an int in a float field.
"""

import secrets
import string
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3

from face3d.face import Candidate, Face
from face3d.frame import Array
from face3d.registration.mean_face import SELLION
from face3d_msgs import msg
from face3d_recognition.placing.target_frame import Viewpoint

# Tracks count from 1 in every process, but TF frames and REP 155 ids are shared by all.
_PROCESS = "".join(secrets.choice(string.ascii_lowercase) for _ in range(5))

# REP 155's face frame in face coordinates: at the sellion, x out of the face, z up.
_REP_155 = np.eye(4)
_REP_155[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
_REP_155[:3, 3] = SELLION


def face_id(face: Face) -> str:
    return f"{_PROCESS}{face.track}"


def face_message(face: Face, viewpoint: Viewpoint) -> Any:
    return msg.Face(
        track=int(face.track),
        id=face_id(face),
        status=str(face.status),
        name=face.name or "",
        confidence=float(face.confidence),
        verified=bool(face.verified),
        candidates=list(map(candidate_message, face.candidates)),
        threshold=float(face.threshold),
        reason=face.reason,
        box=[int(side) for side in face.box],
        pose=pose_message(viewpoint.pose @ face.pose),
        velocity=Vector3(**xyz(viewpoint.velocity(face))),
        person_id=face.person_id,
        spoken_name=face.spoken,
        visitor=face.visitor,
        engaged=bool(face.engaged),
    )


def candidate_message(candidate: Candidate) -> Any:
    return msg.Candidate(name=candidate.name, score=float(candidate.score))


def pose_message(pose: Array) -> Any:
    return Pose(position=Point(**xyz(pose[:3, 3])), orientation=_quaternion(pose))


def face_transform(face: Face, header: Any) -> Any:
    return transform(face.pose @ _REP_155, header, f"face_{face_id(face)}")


def transform(pose: Array, header: Any, child: str) -> Any:
    motion = Transform(translation=Vector3(**xyz(pose[:3, 3])), rotation=_quaternion(pose))
    return TransformStamped(header=header, child_frame_id=child, transform=motion)


def xyz(point: Array) -> dict[str, float]:
    return dict(zip("xyz", map(float, point), strict=True))


def _quaternion(pose: Array) -> Any:
    # Not by scipy, whose import would add a quarter to the node's start.
    turn = cv2.Rodrigues(np.ascontiguousarray(pose[:3, :3], float))[0].ravel()
    half = float(np.linalg.norm(turn)) / 2
    return Quaternion(**xyz(turn / 2 * np.sinc(half / np.pi)), w=float(np.cos(half)))
