from fnmatch import fnmatch
from xml.etree import ElementTree

from face3d_bringup.processes import config_file


def allowed(enclave, kind, right):
    """The patterns of the names on which an enclave has a right."""
    policy = ElementTree.parse(config_file("sros2_policy.xml"))
    rules = policy.findall(f".//enclave[@path='/face3d/{enclave}']//{kind}[@{right}='ALLOW']/*")
    return ["/" + rule.text.lstrip("/") for rule in rules]


def test_the_policy_allows_all_that_the_nodes_do(ros, gallery, tmp_path):
    ros.start("tof_driver", clock=True)
    ros.start("greeter")
    ros.start("recorder", bag=tmp_path / "bag")
    ros.recognizer(gallery=gallery)
    graph = ros.client.node
    ros.wait(lambda: graph.count_subscribers("/tof/camera_info") == 2, "the subscriptions")
    ros.wait(lambda: graph.count_publishers("/face3d/greeting"), "the greeter")
    for kind, right, uses in (
        ("topics", "publish", graph.get_publisher_names_and_types_by_node),
        ("topics", "subscribe", graph.get_subscriber_names_and_types_by_node),
        ("services", "reply", graph.get_service_names_and_types_by_node),
    ):
        patterns = allowed("robot", kind, right)
        for node in ("tof_driver", "recognizer", "greeter", "recorder"):
            used = [name for name, _ in uses(node, "/")]
            assert [name for name in used if not any(fnmatch(name, p) for p in patterns)] == []


def test_a_viewer_can_neither_change_people_nor_fake_a_result():
    assert allowed("viewer", "services", "request") == allowed("viewer", "actions", "call") == []
    assert allowed("viewer", "topics", "publish") == ["/parameter_events", "/rosout"]
