"""The recogniser on other people's drivers, which the test plays itself."""

import copy
import random
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs import msg
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.io.optics.upright import turn_upright
from face3d.io.ros import cdr, fields
from face3d.io.ros.topics import INFO
from face3d.io.sources import read_frames
from face3d_common.messages import LATCHED, build
from face3d_msgs.msg import RecognitionResult
from tests.io import layouts
from tests.ros.rig import names, nanoseconds, stream, values


@pytest.fixture(scope="module")
def walk(demo):
    return list(read_frames(demo / "probe/ada"))[-15:]


def millimetre_images(frame, header):
    depth = fields.image_fields(np.rint(frame.depth * 1000).astype(np.uint16))
    return [build(Image, content, header) for content in (depth, fields.intensity_fields(frame))]


def test_a_sideways_best_effort_camera_with_latched_calibration(ros, gallery, walk):
    sideways = [turn_upright(frame, -90) for frame in walk]
    results = ros.recognizer(gallery=gallery, **{"sensor.preset": "orbbec", "sensor.roll": 90})
    info = ros.publisher(CameraInfo, "/camera/depth/camera_info", LATCHED)
    info.publish(build(CameraInfo, fields.info_fields(sideways[0]), Header()))
    topics = [f"/camera/{kind}/image_raw" for kind in ("depth", "ir")]
    publishers = [ros.publisher(Image, topic, qos_profile_sensor_data) for topic in topics]

    def publish(frame, header):
        for publisher, image in zip(publishers, millimetre_images(frame, header), strict=True):
            publisher.publish(image)

    stream(ros, sideways, publish, lambda: names(results))
    assert names(results) == {"ada"}
    assert results[-1].header.frame_id == "their_frame"
    assert 1000 <= nanoseconds(results[-1]) / 1e9 < 1500


def test_one_recogniser_follows_each_vendors_driver_as_they_come_and_go(ros, gallery, walk):
    results = ros.recognizer(gallery=gallery)
    for index, (name, layout) in enumerate(layouts.LAYOUTS.items(), 1):
        contents, start = [layout(frame) for frame in walk], 1000.0 * index
        publishers = {
            topic: ros.publisher(getattr(msg, kind.rpartition("/")[2]), topic)
            for topic, (kind, *_) in contents[0].items()
        }

        def publish(content, header, publishers=publishers):
            stamp = header.stamp.sec + header.stamp.nanosec / 1e9
            for topic, publisher in publishers.items():
                publisher.publish(cdr.serialize(layouts.message(content[topic], stamp)))

        def answered(start=start, lit=name != "arducam"):
            """With no intensity, a name may be withheld."""
            faces = (f for r in list(results) if r.header.stamp.sec >= start for f in r.faces)
            return any(face.name if lit else face.candidates for face in faces)

        stream(ros, contents, publish, answered, start)
        for publisher in publishers.values():
            ros.client.node.destroy_publisher(publisher)
    assert names(results) == {"ada"}


def test_a_remapped_unorganised_cloud(ros, gallery, walk):
    cloud = ros.publisher(PointCloud2, "/theirs/cloud")
    results = ros.recognizer(gallery=gallery, arguments=["-r", "tof/points:=/theirs/cloud"])

    def publish(frame, header):
        x, y, z = frame.points()[frame.depth > 0].T
        columns = {"intensity": frame.intensity[frame.depth > 0], "z": z, "y": y, "x": x}
        cloud.publish(build(PointCloud2, fields.points_fields(columns), header))

    stream(ros, walk, publish, lambda: names(results))
    assert names(results) == {"ada"}


def publishers_of(ros, content):
    """A function that publishes one frame's topic -> (type, fields), on that content's topics."""
    publishers = {
        topic: ros.publisher(getattr(msg, kind.rpartition("/")[2]), topic)
        for topic, (kind, *_) in content.items()
    }

    def publish(content, header):
        stamp = header.stamp.sec + header.stamp.nanosec / 1e9
        for topic, publisher in publishers.items():
            publisher.publish(cdr.serialize(layouts.message(content[topic], stamp)))

    return publish


@pytest.mark.parametrize(
    ("remapped", "settings"),
    [("tof/depth/image_raw", {"sensor.preset": "face3d"}), ("d", {"sensor.depth_topic": "d"})],
)
def test_one_remapping_picks_a_camera_and_the_rest_is_found_beside_it(
    ros, gallery, walk, remapped, settings
):
    contents = [layouts.orbbec(frame) for frame in walk]
    other = ros.publisher(Image, "/robot/back/depth/image_raw")
    remap = ["-r", f"{remapped}:=/camera/depth/image_raw"]
    ros.recognizer(ros.client_in("/robot"), gallery=gallery, arguments=remap, **settings)
    results = ros.listen(RecognitionResult, "/robot/face3d/results")
    stream(ros, contents, publishers_of(ros, contents[0]), lambda: names(results))
    assert names(results) == {"ada"}
    assert "/camera/ir/image_raw" in ros.log
    assert other.get_subscription_count() == 0


def test_topics_are_told_by_their_encodings_and_lenses_by_tf_static(ros, gallery, walk):
    """An OAK-D's names, with the infrared of a second lens."""
    results = ros.recognizer(gallery=gallery)

    def oak(frame):
        depth = layouts.image((frame.depth * 1000).round().astype(np.uint16), "16UC1")
        larger = cv2.resize(frame.intensity, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return {
            "/oak/stereo/image_raw": (*depth, "rgb_frame"),
            "/oak/stereo/camera_info": (INFO, fields.info_fields(frame), "rgb_frame"),
            "/oak/left/image_raw": (*layouts.image(larger.clip(0).astype(np.uint16)), "left"),
        }

    publish, contents = publishers_of(ros, oak(walk[0])), [oak(frame) for frame in walk]
    stream(ros, contents, publish, lambda: "no /tf_static links its frame 'left'" in ros.log)
    link = cdr.build_link("rgb_frame", "left", np.eye(4), 0)
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(cdr.serialize(link))
    results.clear()
    stream(ros, contents, publish, lambda: names(results), start=2000.0)
    assert names(results) == {"ada"}


def test_a_wrong_mount_is_named_with_its_setting(ros, gallery, walk):
    ros.recognizer(gallery=gallery)
    contents = [layouts.orbbec(turn_upright(frame, 180)) for frame in walk]
    stream(ros, contents, publishers_of(ros, contents[0]), lambda: "sensor.roll=180" in ros.log)
    assert ros.health("recognizer").level != b"\0"


def test_what_is_missing_is_named_in_diagnostics_and_the_log(ros, gallery, walk):
    elsewhere = ros.publisher(Image, "/replay/tof/depth/image_raw")  # never to be taken for ours
    results = ros.recognizer(gallery=gallery)

    def expect(cause, publish=lambda frame, header: None):
        started = time.monotonic()
        stream(ros, walk, publish, lambda: cause in ros.log)
        print(f"{time.monotonic() - started:.1f} s: {cause}")
        assert ros.health("recognizer").level != b"\0"

    expect("no depth topic")
    depth = ros.publisher(Image, "tof/depth/image_raw")
    expect("no message on /tof/depth/image_raw")

    def depth_alone(frame, header):
        depth.publish(build(Image, fields.depth_fields(frame), header))

    expect("no CameraInfo", depth_alone)
    info = ros.publisher(CameraInfo, "tof/camera_info")

    def wrong_calibration(frame, header):
        other = replace(frame, depth=frame.depth.T)
        info.publish(build(CameraInfo, fields.info_fields(other), header))
        depth_alone(frame, header)

    expect("width and height swapped", wrong_calibration)
    assert not results
    assert elsewhere.get_subscription_count() == 0


def mangled(message, rng):
    """`message` with one field wrong, or its serialised form cut short or scrambled."""
    if rng.random() < 0.3:
        data = bytearray(serialize_message(message))
        for _ in range(rng.randrange(4)):
            data[rng.randrange(4, 80)] = rng.randrange(256)
        return bytes(data[: rng.choice([len(data), rng.randrange(8, len(data))])])
    message = copy.copy(message)
    field = rng.choice(["height", "width", "step", "encoding", "is_bigendian"])
    wrong = {"encoding": ["", "rgb8", "64FC4", "é"], "is_bigendian": [1, 255]}
    setattr(message, field, rng.choice(wrong.get(field, [0, 1, 7, 5000, 2**32 - 1])))
    return message


def test_malformed_messages_get_no_name_and_the_next_good_frame_works(ros, gallery, walk, demo):
    results, rng = ros.recognizer(gallery=gallery), random.Random(4)
    info = ros.publisher(CameraInfo, "tof/camera_info")
    images = [ros.publisher(Image, f"tof/{kind}/image_raw") for kind in ("depth", "intensity")]
    count = 0

    def publish(frame, header, spoil=lambda image: image):
        info.publish(build(CameraInfo, fields.info_fields(frame), header))
        for publisher, image in zip(images, millimetre_images(frame, header), strict=True):
            publisher.publish(spoil(image))

    def publish_badly(frame, header):
        nonlocal count
        count += 1
        publish(frame, header, lambda image: mangled(image, rng))

    stranger = list(read_frames(demo / "probe/stranger"))[-15:]
    stream(ros, stranger, publish, lambda: len(results) > 5)
    stream(ros, stranger, publish_badly, lambda: count == 150, start=2000.0)
    assert int(values(ros.health("recognizer"))["refused"]) > 30
    assert names(results) == set()
    stream(ros, walk, publish, lambda: names(results), start=3000.0)
    assert names(results) == {"ada"}
    assert "Traceback" not in ros.log
