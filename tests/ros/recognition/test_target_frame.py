from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.geometry.rigid import make_pose
from face3d_common.messages import LATCHED, time_message
from face3d_recognition.convert import transform
from face3d_recognition.placing.target_frame import Viewpoint
from face3d_recognition.placing.transform_tree import TransformTree

OPTICAL = make_pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), (0.1, 0.0, 0.05))


def link(parent, child, pose, stamp=0.0):
    return transform(pose, Header(stamp=time_message(stamp), frame_id=parent), child)


def neck(degrees, height=1.2):
    return make_pose(Rotation.from_euler("z", degrees, degrees=True).as_matrix(), (0, 0, height))


def xyz(message):
    return np.array([message.x, message.y, message.z])


@pytest.mark.parametrize("seed", range(5))
def test_any_two_frames_of_a_tree_are_related(seed):
    rng, tree, in_root = np.random.default_rng(seed), TransformTree(), [np.eye(4)]
    for child in range(1, 12):
        parent = rng.integers(child)
        pose = make_pose(Rotation.random(random_state=rng).as_matrix(), rng.normal(size=3))
        tree.add(link(f"/f{parent}", f"f{child}", pose, 10.0), static=rng.random() < 0.5)
        in_root.append(in_root[parent] @ pose)
    for a, b in rng.integers(12, size=(20, 2)):
        expected = np.linalg.inv(in_root[b]) @ in_root[a]
        np.testing.assert_allclose(tree.between(f"f{a}", f"f{b}", 10.0), expected, atol=1e-9)
    assert tree.between("f1", "elsewhere", 10.0) is None


def test_a_link_that_moves_is_interpolated_and_goes_stale():
    tree = TransformTree()
    tree.add(link("map", "base", neck(0), 1.0), static=False)  # long stale, but not needed
    for stamp, degrees in ((10.0, 0), (10.4, 60), (10.2, 40)):
        tree.add(link("base", "head", neck(degrees, degrees / 100), stamp), static=False)
    for stamp, degrees in ((10.05, 10), (10.2, 40), (10.3, 50), (10.5, 60)):
        expected = neck(degrees, degrees / 100)
        np.testing.assert_allclose(tree.between("head", "base", stamp), expected, atol=1e-6)
    assert tree.between("head", "base", 11.0) is None
    assert tree.between("head", "map", 10.2) is None
    tree.add(link("base", "head", neck(5), 2.0), static=False)  # a bag starts again
    tree.add(link("head", "map", neck(5), 2.0), static=False)  # and the tree has a loop
    assert tree.between("head", "elsewhere", 2.0) is None
    assert tree.between("head", "base", 10.2) is None


def test_someone_who_stands_still_does_so_while_the_head_turns():
    def camera(time):
        return neck(30 * time) @ OPTICAL

    def seen(time):
        return np.linalg.inv(camera(time)) @ make_pose(np.eye(3), (1.0, 0.2, 1.5))

    face = SimpleNamespace(pose=seen(0), velocity=(seen(1e-4) - seen(0))[:3, 3] / 1e-4)
    viewpoint = Viewpoint(None, camera(0), (camera(0) - camera(-0.2)) / 0.2)
    assert np.linalg.norm(face.velocity) > 0.5
    assert np.linalg.norm(viewpoint.velocity(face)) < 0.03


def test_poses_come_in_the_target_frame_once_tf_links_it(ros, gallery, demo):
    ros.start("tof_driver", source=demo / "probe/ada", loop=True)
    results = ros.recognizer(gallery=gallery, target_frame="base_link")
    ros.health("recognizer", "TF does not link tof_optical_frame to base_link")
    assert results[-1].header.frame_id == "tof_optical_frame"

    mount = link("head", "tof_optical_frame", OPTICAL)
    fixed = ros.publisher(TFMessage, "/tf_static", LATCHED)
    fixed.publish(TFMessage(transforms=[mount]))
    joints, clock = ros.publisher(TFMessage, "/tf"), ros.client.node.get_clock()

    def placed():
        turned_left = link("base_link", "head", neck(90), clock.now().nanoseconds / 1e9)
        joints.publish(TFMessage(transforms=[turned_left]))
        return [r for r in list(results) if r.header.frame_id == "base_link" and r.faces]

    result = ros.wait(placed, "a face in base_link")[0]
    x, y, z = xyz(result.faces[0].pose.position)
    assert (abs(x) < 0.4, 0.5 < y < 1.8, 1.0 < z < 1.5) == (True, True, True)
    np.testing.assert_allclose(xyz(result.camera_pose.position), (0, 0.1, 1.25), atol=1e-6)
    assert list(result.image_size) == [224, 171]

    def left_tf():
        # Again and again, since a joint's message that is still under way would overrule it.
        fixed.publish(TFMessage(transforms=[mount, link("base_link", "head", neck(0))]))
        return not joints.get_subscription_count()

    ros.wait(left_tf, "a fixed camera to need no /tf")
    ros.wait(lambda: results[-1].camera_pose.position.x > 0.09, "the fixed pose")
