"""Photos and colour cameras on the robot."""

import os
from dataclasses import replace

import cv2
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_msgs.msg import String

from face3d.cli.main import main
from face3d.config.sensor import SensorSettings
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from face3d.models import catalogue
from face3d.simulation import scenes
from face3d_common.messages import build
from face3d_msgs.msg import PersonEvent
from face3d_msgs.srv import Enroll
from tests.people import filmed
from tests.photo_files import person, photos, save, save_all
from tests.ros.rig import FACE3D, PATIENCE, names, stream, values

EXTRAS = ("PIL", "pillow_heif", "onnx", "open3d", "sklearn", "torch")


def base_install(folder, monkeypatch):
    """Processes that start from now on find no extra, and of the models only the default ones."""
    folder.mkdir()
    for module in EXTRAS:
        (folder / f"{module}.py").write_text("raise ImportError('it is not installed')\n")
    for name in (catalogue.MBF, catalogue.DLIB_EMBEDDING, catalogue.DLIB_LANDMARKS):
        (folder / name).symlink_to(catalogue.require_model(name))
    monkeypatch.setenv("FACE3D_MODELS", str(folder))
    monkeypatch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{os.environ['PYTHONPATH']}")


def test_someone_enrolled_from_photos_on_a_laptop_is_known_to_a_running_robot(
    ros, gallery, head_model, tmp_path, monkeypatch
):
    album = save_all(photos(head_model, "cy"), tmp_path / "album")
    laptop, exported = ["--gallery", str(tmp_path / "laptop.db")], tmp_path / "cy.db"
    assert main(["enroll", "cy", str(album), *laptop]) == 0
    assert main(["gallery", "export", str(exported), *laptop]) == 0
    for name in ("cy", "stranger"):
        write_bag(tmp_path / name, filmed(scenes.walk_up(person(head_model, name))))

    def on_robot(*arguments):
        command = ros.spawn(*FACE3D, *arguments, "--gallery", gallery)
        return command.communicate(timeout=PATIENCE)[0]

    base_install(tmp_path / "robot", monkeypatch)
    ros.start("tof_driver", rate=0.5)
    results = ros.recognizer(gallery=gallery)
    events = ros.listen(PersonEvent, "face3d/events")
    assert "`photos` extra" in on_robot("recognize", album)
    assert "imported cy" in on_robot("gallery", "import", exported)
    assert names(ros.client.watch(tmp_path / "stranger", results)) == set()
    assert names(ros.client.watch(tmp_path / "cy", results)) == {"cy"}
    arrival = ros.wait(lambda: [e for e in events if e.event == "arrived"], "cy to arrive")[0]
    assert (arrival.name, arrival.face.verified) == ("cy", True)
    assert "Traceback" not in ros.log
    assert "models fetch" in ros.refusal("recognizer", gallery=gallery, input="color")


def test_a_colour_camera_names_people_but_is_believed_only_when_told(
    ros, gallery, head_model, tmp_path
):
    photo = save(*photos(head_model, "cy", yaws=(0,)), tmp_path / "cy.jpg")
    assert main(["enroll", "cy", str(photo), "--gallery", str(gallery)]) == 0
    (frame,) = photos(head_model, "cy", yaws=(10,), sitting=1)
    jpeg = {"format": "jpeg", "data": cv2.imencode(".jpg", frame.colour[..., ::-1])[1].tobytes()}
    camera = ros.publisher(CompressedImage, "/webcam/image_raw/compressed")

    def film(until):
        stream(
            ros,
            [jpeg],
            lambda content, at: camera.publish(build(CompressedImage, content, at)),
            until,
        )

    unasked = ros.start("recognizer", gallery=gallery)
    ros.health("recognizer", "only with input color")
    film(lambda: camera.get_subscription_count() == 0)  # one message shows that it is no depth
    ros.nodes.stop(unasked)

    recorder = ros.start("recorder", bag=tmp_path / "bag", input="color")
    ros.start("tof_driver", camera="arducam", device="none")  # it must not hide the webcam
    results = ros.recognizer(gallery=gallery, input="color")
    events = ros.listen(PersonEvent, "face3d/events")
    scene, pictures = ros.listen(PointCloud2, "face3d/scene"), ros.listen(Image, "face3d/annotated")
    film(lambda: names(results) and scene and scene[-1].width and pictures)
    assert names(results) == {"cy"}
    assert not any(face.verified for result in list(results) for face in result.faces)
    assert "unverified:=true" in ros.call(Enroll, "face3d/enroll", name="eve").message
    assert values(ros.health("recognizer"))["liveness"] == "False"
    assert ros.nodes.stop(recorder) == 0
    assert next(iter(read_frames(tmp_path / "bag", SensorSettings(input="color")))).colour.any()
    assert not events

    # Our driver plays colour too.
    write_bag(tmp_path / "day", [replace(frame, stamp=1 + i / 5) for i in range(10)])
    told = ros.client_in("told")
    ros.start("tof_driver", "told", source=tmp_path / "day", loop=True, input="color")
    ros.start("greeter", "told", unverified=True, cooldown=0)
    greetings = told.listen(String, "face3d/greeting")
    ros.recognizer(told, gallery=gallery, input="color", unverified=True, absence=0.5)
    assert ros.wait(lambda: greetings, "a greeting")[0].data == "Hello, cy!"
    assert "Traceback" not in ros.log


def test_a_colour_camera_cannot_refresh_models(ros, gallery):
    assert "refresh needs" in ros.refusal(
        "recognizer", gallery=gallery, input="color", refresh=True
    )
