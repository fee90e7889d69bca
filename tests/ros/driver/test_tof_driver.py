import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from face3d.errors import Face3dError
from face3d.io.bags.bag import write_bag
from face3d.io.ros import fields
from face3d.io.sources import read_frames
from face3d_common.messages import build
from tests.ros.rig import nanoseconds


@pytest.fixture(scope="module")
def frame(demo):
    return next(iter(read_frames(demo / "probe" / "ada")))


def test_a_bag_is_played_whole_on_every_topic(ros, demo, tmp_path):
    frames = list(read_frames(demo / "probe" / "ada"))[:20]
    write_bag(tmp_path / "a: é #1", frames)
    driver = ros.start("tof_driver")
    depths = ros.listen(Image, "tof/depth/image_raw")
    others = [
        ros.listen(Image, "tof/intensity/image_raw"),
        ros.listen(CameraInfo, "tof/camera_info"),
        ros.listen(PointCloud2, "tof/points"),
    ]
    with pytest.raises(Face3dError, match="nowhere"):
        ros.client.play(tmp_path / "nowhere")
    ros.client.play(tmp_path / "a: é #1")
    ros.wait(lambda: all(len(got) == 20 for got in (depths, *others)), "every frame")

    for sent, depth, *rest in zip(frames, depths, *others, strict=True):
        assert {nanoseconds(message) for message in rest} == {nanoseconds(depth)}
        metres = np.frombuffer(depth.data, "<f4").reshape(sent.depth.shape)
        np.testing.assert_array_equal(np.nan_to_num(metres), sent.depth)
    assert (depth.encoding, depth.header.frame_id) == ("32FC1", "tof_optical_frame")
    assert [field.name for field in rest[-1].fields] == ["x", "y", "z", "intensity"]
    ros.health("tof_driver", "ended")
    assert ros.nodes.stop(driver) == 0


def test_cv_bridge_reads_our_images(frame):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    depth = bridge.imgmsg_to_cv2(build(Image, fields.depth_fields(frame), Header()))
    np.testing.assert_array_equal(np.nan_to_num(depth), frame.depth)
    intensity = bridge.imgmsg_to_cv2(build(Image, fields.intensity_fields(frame), Header()))
    np.testing.assert_array_equal(intensity, frame.intensity)


def test_sensor_msgs_py_reads_our_cloud(frame):
    reader = pytest.importorskip("sensor_msgs_py.point_cloud2")
    cloud = build(PointCloud2, fields.cloud_fields(frame), Header())
    points = reader.read_points_numpy(cloud, skip_nans=True)
    points, seen = points[np.isfinite(points[:, 2])], frame.depth > 0
    np.testing.assert_allclose(points[:, :3], frame.points()[seen], atol=1e-6)
    np.testing.assert_array_equal(points[:, 3], frame.intensity[seen])


def test_it_says_why_a_camera_gives_no_frames_and_stays_up(ros):
    ros.start("tof_driver", camera="arducam", device="ribbon")
    status = ros.health("tof_driver", "csi:N or usb:N")
    assert status.level == status.ERROR
    ros.wait(lambda: "csi:N or usb:N" in ros.log, "the log line")


def test_bad_parameters_are_refused_in_one_line(ros, tmp_path):
    assert "rate: should be greater than" in ros.refusal("tof_driver", rate=-1)
    assert "absent" in ros.refusal("tof_driver", source=tmp_path / "absent")
    assert "'local' or 'subnet'" in ros.refusal("tof_driver", network="world")
    assert "ROS did not start" in ros.refusal("tof_driver", namespace="front door")
