import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from face3d.files import read_yaml
from face3d_bringup.processes import config_file
from face3d_common.messages import LATCHED

TYPES = {"PointCloud2": PointCloud2, "MarkerArray": MarkerArray, "Image": Image}


def points(cloud):
    return np.frombuffer(cloud.data, "<f4").reshape(-1, 4)[:, :3]


def test_the_rviz_layout_gets_every_topic_from_the_running_nodes(ros, gallery, demo):
    layout = read_yaml(config_file("face3d.rviz"))["Visualization Manager"]
    ros.start("tof_driver", source=demo / "probe/ada", loop=True)
    ros.recognizer(gallery=gallery)
    shown = {}
    for display in layout["Displays"]:
        topic = display["Topic"]
        qos = QoSProfile(
            depth=topic["Depth"],
            reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
            durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
        )
        # It matches a publisher only if the name, the type and the QoS all fit.
        kind = TYPES[display["Class"].removeprefix("rviz_default_plugins/")]
        shown[topic["Value"].removeprefix("face3d/")] = ros.listen(kind, topic["Value"], qos)
    assert len(shown) == 5

    def moment():
        """The five messages of one frame in which ada is named and engaged."""
        for markers in list(shown["markers"]):
            header = markers.markers[0].header
            others = [
                [m for m in list(shown[key]) if m.header == header]
                for key in shown
                if key != "markers"
            ]
            engaged = "engaged" in {marker.ns for marker in markers.markers}
            if markers.markers[-1].text == "ada" and engaged and all(others):
                return markers.markers[-1], *(found[0] for found in others)
        return None

    label, scene, probe, stored, picture = ros.wait(moment, "a view of ada")
    fixed = layout["Global Options"]["Fixed Frame"]
    static = ros.listen(TFMessage, "/tf_static", LATCHED)
    (link,) = ros.wait(lambda: static, "the fixed frame")[0].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("tof_optical_frame", fixed)
    assert label.header.frame_id == fixed

    nose = points(scene)[points(scene)[:, 0].argmin()]
    assert abs(label.pose.position.x - nose[0]) < 0.1
    assert label.pose.position.z > points(probe)[:, 2].max()
    gaps = np.linalg.norm(points(probe)[::10, None] - points(stored), axis=-1).min(axis=1)
    assert np.median(gaps) < 0.005
    megabits = 2 * 8e-6 * sum(len(message.data) for message in (scene, probe, stored, picture))
    print(f"{megabits:.1f} Mbit/s")
    assert megabits < 10
