import pytest

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.io.ros.topics import (
    CLOUD,
    COMPRESSED,
    IMAGE,
    INFO,
    TF,
    NoCameraTopic,
    choose_topics,
    roles,
)
from tests.io.layouts import LAYOUTS
from tests.io.scene import plain_frame

KINECT = ["/depth/image_raw", "/ir/image_raw", "/depth/camera_info"]
EXPECTED = {
    "pmd": ["depth_image_0", "gray_image_0", "node/camera_info"],
    "pico_flexx": ["image_depth", "image_mono16", "flexx/camera_info"],
    "azure_kinect": [*KINECT, "/rgb/image_raw", "/ir/camera_info", "/rgb/camera_info"],
    "orbbec": [*KINECT, "/ir/camera_info"],
    "realsense": [
        *("depth/image_rect_raw", "infra1/image_rect_raw"),
        *("depth/camera_info", "infra1/camera_info"),
    ],
    "ifm3d": ["distance", "amplitude", "camera_info"],
    "arducam": ["point_cloud"],
}


def ours(space):
    names = ("tof/depth/image_raw", "tof/intensity/image_raw", "face3d/annotated")
    types = dict.fromkeys(names, IMAGE) | {"tof/camera_info": INFO, "tof/points": CLOUD}
    types |= {"face3d/registered/probe": CLOUD, "tof/depth/image_raw/compressedDepth": COMPRESSED}
    return {f"{space}/{name}": kind for name, kind in types.items()}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_driver_is_found_with_or_without_its_preset(name):
    types = {topic: kind for topic, (kind, *_) in LAYOUTS[name](plain_frame()).items()}
    for preset in ("auto", name):
        sensor = choose_topics(types, SensorSettings(preset=preset))
        assert all(t.endswith(end) for t, end in zip(roles(sensor), EXPECTED[name], strict=True))
        assert sensor.radial == (name == "ifm3d")
        assert (sensor.intensity == "despeckle") == (name == "realsense")


def test_between_two_cameras_it_does_not_guess():
    types = ours("/front") | ours("/back")
    with pytest.raises(Face3dError, match=r"/back/tof/depth/image_raw, /front/.*depth_topic"):
        choose_topics(types, SensorSettings())
    sensor = choose_topics(types, SensorSettings(depth_topic="back/tof/depth/image_raw"))
    assert [topic[:6] for topic in roles(sensor)] == ["/back/"] * 3


def test_cameras_on_the_left_and_right_are_two():
    with pytest.raises(Face3dError, match="several topics fit"):
        choose_topics(ours("/left") | ours("/right"), SensorSettings())


def test_another_cameras_intensity_and_calibration_are_not_borrowed():
    types = ours("/front") | {"/back/depth/image_raw": IMAGE, "/back/depth/camera_info": INFO}
    sensor = choose_topics(types, SensorSettings(depth_topic="/back/depth/image_raw"))
    assert list(roles(sensor)) == ["/back/depth/image_raw", "/back/depth/camera_info"]
    types = {"/camera/depth/image_raw": IMAGE, "/camera/color/camera_info": INFO}
    assert choose_topics(types, SensorSettings()).info_topic == ""


def test_our_own_outputs_are_not_input():
    assert choose_topics(ours(""), SensorSettings(input="cloud")).cloud_topic == "/tof/points"


def test_names_that_tell_nothing_go_by_encoding():
    types, encodings = {"/a": IMAGE, "/b": IMAGE, "/c": INFO}, {"/a": "mono16", "/b": "16UC1"}
    sensor = choose_topics(types, SensorSettings(), encodings.get)
    assert roles(sensor) == {"/b": "depth", "/a": "intensity", "/c": "info"}


def test_depth_with_no_calibration_gives_way_to_a_cloud():
    assert choose_topics({"/depth": IMAGE, "/points": CLOUD}, SensorSettings()).input == "cloud"


def test_a_named_topic_that_is_absent():
    with pytest.raises(NoCameraTopic, match="no topic /nope"):
        choose_topics(ours(""), SensorSettings(intensity_topic="/nope"))


def transported(*images):
    """As image_transport offers them, each with its calibration."""
    types = {}
    for image in images:
        types |= {image: IMAGE, f"{image.rpartition('/')[0]}/camera_info": INFO}
        types |= {
            f"{image}/{kind}": COMPRESSED for kind in ("compressed", "compressedDepth", "zstd")
        }
    return types


@pytest.mark.parametrize(
    "images",
    [
        ["/image_raw"],
        ["/camera/image_color", "/camera/image_raw", "/camera/image_rect_color"],
        ["/rgb/image_raw", "/rgb_to_depth/image_raw", "/depth_to_rgb/image_raw", "/ir/image_raw"],
        ["/d435/color/image_raw", "/d435/aligned_depth_to_color/image_raw", "/d435/depth/image"],
    ],
)
def test_a_colour_camera_is_found_with_its_own_calibration(images):
    types, info = transported(*images), images[0].rpartition("/")[0] + "/camera_info"
    sensor = choose_topics(types, SensorSettings(input="color"))
    assert roles(sensor) == {images[0]: "color", info: "info"}
    packed = {name: kind for name, kind in types.items() if kind != IMAGE and name != info}
    assert roles(choose_topics(packed, SensorSettings(input="color"))) == {
        f"{images[0]}/compressed": "color"
    }


@pytest.mark.parametrize("image", ["/image_raw", "/camera/color/image_raw"])
@pytest.mark.parametrize("given", [{}, {"input": "images"}, {"color_topic": "image_raw"}])
def test_colour_is_never_read_unasked(image, given):
    with pytest.raises(Face3dError, match="only with input color"):
        choose_topics(transported(image), SensorSettings(**given), lambda topic: "rgb8")


def test_depth_is_not_taken_for_colour():
    with pytest.raises(NoCameraTopic, match="no colour topic"):
        choose_topics(ours("") | {"/a": IMAGE}, SensorSettings(input="color"), lambda _: "32FC1")


def under(space, *images):
    return transported(*(f"{space}/{image}" for image in images)) | {"/tf_static": TF}


OAK = {"/oak/stereo/image_raw": "16UC1", "/oak/left/image_rect": "mono8"}
OAK |= {"/oak/right/image_rect": "mono8"}
ZED = ["depth/depth_registered", "confidence/confidence_map", "stereo/image_rect_color"]
ZED += [f"{side}/image_rect_color" for side in ("rgb", "left", "right")]
ZED += [f"{side}_gray/image_rect_gray" for side in ("rgb", "left", "right")]
GEMINI = [f"{kind}/image_raw" for kind in ("depth", "left_ir", "right_ir", "color")]
D435 = ["depth/image_rect_raw", "aligned_depth_to_color/image_raw", "color/image_raw"]


@pytest.mark.parametrize(
    ("space", "images", "expected"),
    [
        ("/oak", [name[5:] for name in OAK] + ["rgb/image_raw"], ("stereo", "left", "rgb")),
        ("/zed/zed_node", ZED, ("depth", "", "rgb")),
        ("/camera", GEMINI, ("depth", "left_ir", "color")),
        ("/camera/camera", D435, ("depth", "", "color")),
        ("/cam", ["depth/image_raw", "rgb/image_raw", "rgb/image_mono"], ("depth", "", "rgb")),
    ],
)
def test_each_image_is_found_with_its_own_calibration_in_any_packing(space, images, expected):
    types = under(space, *images) | transported("/usb_cam/color/image_raw")
    packed = {name: kind for name, kind in types.items() if kind != IMAGE}
    for offered, ends in ((types, ("", "")), (packed, ("/compressedDepth", "/compressed"))):
        asked = []

        def encoding(topic, asked=asked):
            asked.append(topic)
            return next((OAK[name] for name in OAK if topic.startswith(name)), "")

        sensor = choose_topics(offered, SensorSettings(), encoding)
        infos = sensor.info_topic, sensor.intensity_info_topic, sensor.color_info_topic
        assert infos == tuple(folder and f"{space}/{folder}/camera_info" for folder in expected)
        topics = sensor.depth_topic, sensor.intensity_topic, sensor.color_topic
        assert (
            tuple(topic.removeprefix(space + "/").partition("/")[0] for topic in topics) == expected
        )
        assert sensor.depth_topic.endswith(ends[0]) and sensor.color_topic.endswith(ends[1])
        assert all(topic.startswith("/oak") for topic in asked)


def test_with_no_transforms_the_depth_that_was_moved_to_the_colour_lens_is_read():
    types = under("/d435", *D435)
    del types["/tf_static"], types["/d435/aligned_depth_to_color/camera_info"]
    assert roles(choose_topics(types, SensorSettings())) == {
        "/d435/aligned_depth_to_color/image_raw": "depth",
        "/d435/color/camera_info": "info",
        "/d435/color/image_raw": "color",
    }
    assert choose_topics(types, SensorSettings(color="ignore")).color_topic == ""


def test_flat_names():
    types = dict.fromkeys(("/cam1/depth_image", "/cam1/ab_image", "/cam1/conf_image"), IMAGE)
    sensor = choose_topics(types | {"/cam1/camera_info": INFO}, SensorSettings())
    assert list(roles(sensor)) == ["/cam1/depth_image", "/cam1/ab_image", "/cam1/camera_info"]


@pytest.mark.parametrize("space", ["", "/front"])
def test_a_webcam_beside_a_depth_camera_is_not_its_colour(space):
    types = under(space, "depth/image_raw") | transported("/usb_cam/image_raw")
    assert choose_topics(types, SensorSettings(), lambda topic: "rgb8").color_topic == ""
