import pytest

from face3d.cli import live
from face3d.cli.doctor_cameras import attached, camera_findings
from face3d.cli.main import main
from face3d.gallery.store import Gallery


def lay(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def troubles(camera, root):
    """What is wrong with the host, leaving out whether the SDK is installed."""
    _, *findings = camera_findings(camera, root)
    return [finding.text for finding in findings if finding.level != "ok"]


def test_each_step_of_arducams_set_up_is_checked(tmp_path):
    config = "boot/firmware/config.txt"
    lay(tmp_path, {config: "camera_auto_detect=1\r\n#dtoverlay=arducam-pivariety\r\n"})
    assert attached(tmp_path) == []
    overlay, detection, kernel, device, i2c, media, model = troubles("arducam", tmp_path)
    assert ("i2c-dev" in i2c, "/dev/media" in media, "systempaths" in model) == (True,) * 3
    assert "add dtoverlay=arducam-pivariety" in overlay
    assert "camera_auto_detect=0" in detection
    assert ("ribbon" in kernel, "video" in device) == (True, True)

    mended = "camera_auto_detect=1\ncamera_auto_detect=0\ndtoverlay=arducam-pivariety,cam0\n"
    lay(tmp_path, {config: mended, "dev/video0": ""})
    lay(tmp_path, {"sys/bus/i2c/drivers/arducam-pivariety/10-000c": ""})
    lay(tmp_path, {"dev/i2c-1": "", "dev/media0": "", "sys/firmware/devicetree/base/model": "Pi"})
    assert attached(tmp_path) == ["arducam"]
    (other_bus,) = troubles("arducam", tmp_path)
    assert "i2c-dev" in other_bus
    lay(tmp_path, {"dev/i2c-10": ""})
    assert troubles("arducam", tmp_path) == []
    (tmp_path / config).unlink()  # as in a container
    assert troubles("arducam", tmp_path) == []


@pytest.mark.parametrize(
    ("camera", "vendor", "product", "rules"),
    [
        ("realsense", "8086", "Intel(R) RealSense(TM) 435", "99-realsense-libusb.rules"),
        ("royale", "1c28", "pico flexx", "10-royale-ubuntu.rules"),
    ],
)
def test_a_usb_camera_needs_its_rule_and_likes_usb_3(tmp_path, camera, vendor, product, rules):
    lay(tmp_path / "sys/bus/usb/devices/1-2", {"idVendor": "8086\n", "product": "Bluetooth"})
    assert attached(tmp_path) == []
    assert "not on USB" in troubles(camera, tmp_path)[0]
    files = {"idVendor": vendor, "product": product, "busnum": "2", "devnum": "7", "speed": "480"}
    lay(tmp_path / "sys/bus/usb/devices/2-1", files)
    assert attached(tmp_path) == [camera]
    access, link = troubles(camera, tmp_path)
    assert (rules in access, "USB 2" in link) == (True, True)
    lay(tmp_path, {"dev/bus/usb/002/007": "", "sys/bus/usb/devices/2-1/speed": "5000"})
    assert troubles(camera, tmp_path) == []


def test_doctor_times_the_pipeline_and_fails_on_a_gallery_that_others_can_read(tmp_path, capsys):
    path = tmp_path / "gallery.db"
    Gallery(path).close()
    path.chmod(0o644)
    assert main(["doctor", "--gallery", str(path)]) == 2
    output = capsys.readouterr().out
    assert f"FAIL  others can read it: chmod 600 {path}" in output
    assert "ms a frame" in output


def test_commands_that_need_ros_say_so(monkeypatch, capsys):
    monkeypatch.setattr(live, "find_spec", lambda name: None)
    assert main(["record"]) == 2
    assert "needs ROS 2" in capsys.readouterr().err


def test_doctor_fails_without_the_default_network(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    assert main(["doctor"]) == 2
    assert "FAIL  the face embedding mbf is not installed" in capsys.readouterr().out
