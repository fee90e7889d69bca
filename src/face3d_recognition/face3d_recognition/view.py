"""The topics for viewers: made on threads of their own, only for subscribers, and small for Wi-Fi.

They are in a frame of their own, upright at the camera, so one layout fits every camera and mount.
"""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Point
from rclpy.duration import Duration
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from face3d.face import Face
from face3d.frame import Array
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import make_pose, transform
from face3d.io.ros.fields import points_fields
from face3d.views.annotated import STATUS_COLOURS, annotated, caption
from face3d.views.registered import nearest_sample, registered
from face3d.views.scene import scene
from face3d_common.messages import LATCHED, build, picture
from face3d_common.scope import Scope
from face3d_recognition import convert
from face3d_recognition.frame_input import Arrival
from face3d_recognition.mailbox import Mailbox
from face3d_recognition.settings import RecognizerSettings

# From the upright optical frame to x forward, y left, z up.
_TO_VIEW = make_pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.zeros(3))
_PICTURE_SIDE, _JPEG_SIDE = 320, 480  # pixels
_LABEL_ABOVE, _CLOUDS_BESIDE = (0.0, 0.0, 0.18), (0.0, -0.25, 0.0)  # metres from the nose
_OUT_OF_THE_FACE = np.array([[0.0, 0.0, 0.02], [0.0, 0.0, 0.2]])
_NO_CLOUD = np.zeros((0, 3))
_Seen = tuple[Arrival, Sequence[Face]]


class View:
    def __init__(
        self, scope: Scope, gallery: Gallery, in_force: Callable[[], RecognizerSettings]
    ) -> None:
        self._node, self._gallery, self._in_force = scope.node, gallery, in_force
        self._scene = scope.publisher(PointCloud2, "face3d/scene", 1)
        self._probe = scope.publisher(PointCloud2, "face3d/registered/probe", 1)
        self._stored = scope.publisher(PointCloud2, "face3d/registered/gallery", 1)
        self._markers = scope.publisher(MarkerArray, "face3d/markers", 1)
        self._picture = scope.publisher(Image, "face3d/annotated", 1)
        self._jpeg = scope.publisher(CompressedImage, "face3d/annotated/compressed", 1)
        self._static = scope.publisher(TFMessage, "/tf_static", LATCHED)
        self._frame_id = scope.node.frame_name("face3d_view")
        self._anchored: str | None = None

    def activate(self, scope: Scope) -> None:
        self._for_rviz, self._for_jpeg = Mailbox[_Seen](), Mailbox[_Seen]()
        for newest, rate, show in (
            (self._for_rviz, lambda: self._in_force().view_rate, self._show),
            (self._for_jpeg, lambda: self._in_force().picture_rate, self._show_jpeg),
        ):
            scope.cleanup.callback(newest.clear)
            scope.start_thread(partial(self._run, newest, rate, show, scope.stopping))

    def offer(self, arrival: Arrival, faces: Sequence[Face]) -> None:
        self._for_rviz.put((arrival, faces))
        self._for_jpeg.put((arrival, faces))

    def _run(
        self,
        newest: Mailbox[_Seen],
        rate: Callable[[], float],
        show: Callable[[Arrival, Sequence[Face]], None],
        stopping: Event,
    ) -> None:
        while not stopping.wait(1 / rate()):
            if seen := newest.take(0.0):
                try:
                    show(*seen)
                except Exception:  # noqa: BLE001
                    # A picture is not worth the recogniser.
                    log = self._node.get_logger()
                    log.error(traceback.format_exc(), throttle_duration_sec=60.0)

    def _show(self, arrival: Arrival, faces: Sequence[Face]) -> None:
        frame, header = arrival.frame, Header(stamp=arrival.header.stamp, frame_id=self._frame_id)
        self._anchor(arrival)
        if self._scene.get_subscription_count():
            points, colours = scene(frame, faces)
            self._scene.publish(_cloud(transform(_TO_VIEW, points), colours, header))
        if self._markers.get_subscription_count():
            labels = [self._label(face, header) for face in faces]
            arrows = [self._arrow(face, header) for face in faces if face.engaged]
            clear = Marker(header=header, action=Marker.DELETEALL)
            self._markers.publish(MarkerArray(markers=[clear, *arrows, *labels]))
        if self._picture.get_subscription_count():
            self._picture.publish(picture(_annotated(arrival, faces, _PICTURE_SIDE), header))
        if self._probe.get_subscription_count() or self._stored.get_subscription_count():
            probe, stored = self._registered(faces) or [(_NO_CLOUD, _NO_CLOUD)] * 2
            self._probe.publish(_cloud(*probe, header))
            self._stored.publish(_cloud(*stored, header))

    def _show_jpeg(self, arrival: Arrival, faces: Sequence[Face]) -> None:
        if self._jpeg.get_subscription_count():
            _, data = cv2.imencode(".jpg", _annotated(arrival, faces, _JPEG_SIDE))
            fields = {"format": "bgr8; jpeg compressed bgr8", "data": data.tobytes()}
            self._jpeg.publish(build(CompressedImage, fields, arrival.header))

    def _anchor(self, arrival: Arrival) -> None:
        parent = arrival.header.frame_id or self._node.frame_name("tof_optical_frame")
        if parent != self._anchored:
            self._anchored = parent
            pose = make_pose(arrival.frame.to_sensor, np.zeros(3)) @ _TO_VIEW.T
            header = Header(stamp=arrival.header.stamp, frame_id=parent)
            link = convert.transform(pose, header, self._frame_id)
            self._static.publish(TFMessage(transforms=[link]))

    def _label(self, face: Face, header: Any) -> Any:
        blue, green, red = (part / 255 for part in STATUS_COLOURS[face.status])
        label = self._marker(face, header, "names", Marker.TEXT_VIEW_FACING)
        label.text, label.color = caption(face), ColorRGBA(r=red, g=green, b=blue, a=1.0)
        nose = (_TO_VIEW @ face.sample.pose)[:3, 3]
        label.pose.position, label.scale.z = Point(**convert.xyz(nose + _LABEL_ABOVE)), 0.06
        return label

    def _arrow(self, face: Face, header: Any) -> Any:
        arrow = self._marker(face, header, "engaged", Marker.ARROW)
        ends = transform(_TO_VIEW @ face.sample.pose, _OUT_OF_THE_FACE)
        arrow.points = [Point(**convert.xyz(end)) for end in ends]
        arrow.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        arrow.scale.x, arrow.scale.y = 0.01, 0.03  # the widths of its shaft and its head
        return arrow

    def _marker(self, face: Face, header: Any, group: str, kind: int) -> Any:
        lifetime = Duration(seconds=1 + 2 / self._in_force().view_rate).to_msg()
        number = int(face.track) % 2**31
        return Marker(header=header, ns=group, id=number, type=kind, lifetime=lifetime)

    def _registered(self, faces: Sequence[Face]) -> list[tuple[Array, Array]] | None:
        """The nearest face that has a candidate, laid on that person's sample, beside its head."""
        face = next((face for face in faces if face.candidates), None)
        if face is None or (best := nearest_sample(self._gallery, face)) is None:
            return None
        view = registered(face.sample, best)
        pose = _TO_VIEW @ face.sample.pose
        pose[:3, 3] += _CLOUDS_BESIDE
        return [
            (transform(pose, view.probe), view.probe_colours),
            (transform(pose, view.gallery), view.gallery_colours),
        ]


def _annotated(arrival: Arrival, faces: Sequence[Face], side: int) -> Array:
    image = annotated(arrival.frame, faces)
    scale = side / max(image.shape)
    return np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _cloud(points: Array, colours: Array, header: Any) -> Any:
    """With colour as PCL packs it: the bytes of a float are blue, green, red and nothing."""
    packed = (colours.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)).view(
        np.float32
    )
    x, y, z = points.T.astype(np.float32)
    return build(PointCloud2, points_fields({"x": x, "y": y, "z": z, "rgb": packed}), header)
