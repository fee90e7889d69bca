import ast
import inspect
import sys
import threading
import time
from itertools import islice, takewhile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from face3d.errors import Face3dError
from face3d.frame import Camera
from face3d_driver.cameras import arducam as arducam_module
from face3d_driver.cameras import camera
from face3d_driver.cameras.arducam import Arducam
from face3d_driver.cameras.camera import CameraSettings, keep_reading
from face3d_driver.cameras.realsense import RealSense
from face3d_driver.cameras.royale import Royale, choose_use_case
from tests.io import second_lens
from tests.io.scene import CAMERA, SHAPE, plain_frame

RAMP = np.add.outer(np.arange(48), np.arange(64)).astype(np.float32)


@pytest.fixture
def arducam(monkeypatch):
    """The real package, with doubles for the two classes that need hardware."""
    sdk = pytest.importorskip("ArducamDepthCamera")
    success = sdk.TofErrorCode.ArducamSuccess

    class DepthData:
        def __init__(self):
            self.depth_data, self.amplitude_data = 800 + RAMP, 2 * RAMP
            self.confidence_data = RAMP.copy()

    class ArducamCamera:
        calls, frames, start_code = [], [], success
        model = sdk.DeviceType.VGA
        controls = {"INTRINSIC_FX": 19050, "INTRINSIC_FY": 19100}  # noqa: RUF012
        controls |= {"INTRINSIC_CX": 3100, "INTRINSIC_CY": 2400}

        def open(self, mode, index=0):
            self.calls.append(("open", mode, index))
            return success

        def getCameraInfo(self):
            return SimpleNamespace(device_type=self.model)

        def start(self, type):
            return self.start_code

        def setControl(self, ctrl, value):
            self.controls[ctrl.name] = value
            return success

        def getControl(self, ctrl):
            return self.controls[ctrl.name]

        def requestFrame(self, timeout):
            assert isinstance(timeout, int)
            return self.frames.pop() if self.frames else None

        def releaseFrame(self, frame):
            frame.depth_data[:] = frame.amplitude_data[:] = 0  # the SDK reuses its buffers
            self.calls.append("release")
            return success

        def stop(self):
            self.calls.append("stop")
            return success

        def close(self):
            self.calls.append("close")
            return success

    monkeypatch.setattr(sdk, "ArducamCamera", ArducamCamera)
    monkeypatch.setattr(sdk, "DepthData", DepthData)
    return sdk


def test_the_arducam_double_has_the_real_signatures(arducam):
    stub = ast.parse(next(Path(arducam.__file__).parent.glob("*.pyi")).read_text())
    real = {
        (kind.name, member.name): [argument.arg for argument in member.args.args]
        for kind in stub.body
        if isinstance(kind, ast.ClassDef)
        for member in kind.body
        if isinstance(member, ast.FunctionDef)
    }
    methods = inspect.getmembers(arducam.ArducamCamera, inspect.isfunction)
    assert len(methods) == 9
    for name, method in methods:
        assert list(inspect.signature(method).parameters) == real["ArducamCamera", name]
    assert all(("DepthData", name) in real for name in vars(arducam.DepthData()))


def test_arducam_gives_metres_without_doubtful_pixels(arducam):
    double = arducam.ArducamCamera
    double.frames.append(arducam.DepthData())
    device = Arducam(CameraSettings(device="USB:1", range_mode="far", frame_rate=15))
    frame = device.read(0.1)
    assert device.read(0.1) is None
    device.close()

    np.testing.assert_allclose(frame.depth, np.where(RAMP >= 30, 0.8 + RAMP / 1000, 0), atol=1e-6)
    np.testing.assert_array_equal(frame.intensity, 2 * RAMP)
    assert frame.camera.intrinsics == (190.5, 191.0, 31.0, 24.0)
    assert (double.controls["RANGE"], double.controls["FRAME_RATE"]) == (4000, 15)
    assert double.calls == [("open", arducam.Connection.USB, 1), "release", "stop", "close"]


def test_the_small_arducam_gives_range_and_is_slowed_by_skipping(arducam, monkeypatch):
    double = arducam.ArducamCamera
    double.model, double.frames = arducam.DeviceType.HQVGA, [arducam.DepthData() for _ in range(60)]
    clock = SimpleNamespace(monotonic=lambda: 99 - len(double.frames) / 30)
    monkeypatch.setattr(arducam_module, "time", clock)
    device = Arducam(CameraSettings(frame_rate=10, min_confidence=0))
    frames = list(iter(lambda: device.read(0.1), None))

    assert np.linalg.norm(frames[0].points(), axis=-1) == pytest.approx(0.8 + RAMP / 1000, abs=1e-5)
    assert len(frames) == pytest.approx(20, abs=1)
    assert ("FRAME_RATE" in double.controls, double.calls.count("release")) == (False, 60)


def test_an_arducam_that_does_not_start_is_closed_and_named(arducam):
    arducam.ArducamCamera.start_code = arducam.TofErrorCode.ArducamNoPermission
    with pytest.raises(Face3dError, match="start: ArducamNoPermission"):
        Arducam(CameraSettings())
    assert arducam.ArducamCamera.calls[-1] == "close"


@pytest.mark.parametrize("noise_channel", [False, True], ids=["royale5", "royale4"])
def test_royale_reads_both_layouts_of_points(monkeypatch, noise_channel):
    z, gray, confidence = 0.7 + RAMP / 1000, 3 * RAMP, np.where(RAMP < 5, 0, 255)
    points = np.dstack([z * 0, z * 0, z, *[z * 0] * noise_channel, gray, confidence])
    lens = {"fx": 210.0, "fy": 211.0, "cx": 30.0, "cy": 22.0}
    seen = {}
    device = SimpleNamespace(
        initialize=lambda: None,
        getUseCases=lambda: ["MODE_9_5FPS_2000", "MODE_5_35FPS_600"],
        setUseCase=lambda name: seen.update(mode=name),
        setExposureMode=lambda mode: seen.update(exposure=(mode, seen["mode"])),
        getLensParameters=lambda: lens | dict.fromkeys(("k1", "k2", "k3", "p1", "p2"), 0.0),
        registerDataListener=lambda listener: seen.update(listener=listener),
        startCapture=lambda: seen["listener"].onNewData(SimpleNamespace(npoints=lambda: points)),
    )
    manager = SimpleNamespace(
        getConnectedCameraList=lambda: ["0005", "0007"], createCamera={"0007": device}.get
    )
    sdk = SimpleNamespace(CameraManager=lambda: manager, IDepthDataListener=object)
    sdk.ExposureMode_AUTOMATIC = "automatic"
    monkeypatch.setitem(sys.modules, "roypy", sdk)

    frame = Royale(CameraSettings(device="0007")).read(1.0)
    np.testing.assert_allclose(frame.depth, np.where(RAMP < 5, 0, z))
    np.testing.assert_array_equal(frame.intensity, gray)
    assert frame.camera.intrinsics == tuple(lens.values())
    assert seen["exposure"] == ("automatic", "MODE_5_35FPS_600")
    with pytest.raises(Face3dError, match="only 0005, 0007"):
        Royale(CameraSettings(device="0009"))


def test_royale_use_cases_go_by_range_then_rate():
    names = ["MODE_9_5FPS_2000", "Mode_9_20fps", "Mode_5_45fps", "Mode_5_15fps", "MODE_MIXED_30_5"]
    assert choose_use_case(names, CameraSettings(range_mode="far")) == "Mode_9_20fps"
    assert choose_use_case(names, CameraSettings(frame_rate=10)) == "Mode_5_15fps"
    assert choose_use_case(names[-1:], CameraSettings()) is None


def software_camera(*arguments, **options):
    pytest.importorskip("pyrealsense2")
    from tests.io.software_camera import SoftwareCamera

    return SoftwareCamera(*arguments, **options)


def test_realsense_pairs_depth_with_its_own_infrared_by_time():
    source = software_camera(0.00025, (Camera(60, 61, 32, 24), (48, 64)))
    device = RealSense(CameraSettings(device="42"), [source.device])
    depth, infrared = (4000 + RAMP).astype(np.uint16), (100 + RAMP).astype(np.uint8)
    source.send("depth", 1.0, depth // 2)  # its infrared is lost
    source.send("infrared", 1.036, infrared)
    source.send("depth", 1.033, depth)
    alone, frame = device.read(5.0), device.read(5.0)
    assert device.read(0.01) is None
    device.close()

    assert alone.intensity is None
    np.testing.assert_allclose(frame.depth, depth * 0.00025, rtol=1e-6)
    np.testing.assert_array_equal(frame.intensity, infrared)
    assert frame.camera.intrinsics == (60, 61, 32, 24)
    with pytest.raises(Face3dError, match="no RealSense camera 43"):
        RealSense(CameraSettings(device="43"), [source.device])


def test_realsense_keeps_its_deadline_while_infrared_alone_flows():
    source = software_camera(0.001, (Camera(60, 61, 32, 24), (48, 64)))
    device, done = RealSense(CameraSettings(), [source.device]), threading.Event()

    def flow():
        for _ in takewhile(lambda _: not done.wait(0.005), range(1000)):
            source.send("infrared", time.monotonic(), RAMP.astype(np.uint8))

    sender = threading.Thread(target=flow)
    sender.start()
    in_time = device.read(0.1) is None and sender.is_alive()
    done.set()
    sender.join()
    device.close()
    assert in_time


@pytest.mark.parametrize("wanted", [True, False])
def test_realsense_gives_colour_through_its_own_lens(wanted):
    lens = second_lens.LENS, second_lens.SHAPE
    source = software_camera(0.0001, (CAMERA, SHAPE), lens, second_lens.BESIDE, bend=0.2)
    device = RealSense(CameraSettings(color=wanted), [source.device])
    source.send("depth", 1.0, (plain_frame().depth * 10_000).round().astype(np.uint16))
    source.send("infrared", 1.0, plain_frame().intensity.astype(np.uint8))
    if wanted:
        source.send("color", 1.012, second_lens.photographed(distortion=("", [0.2, 0, 0, 0, 0])))
    frame = device.read(5.0)
    device.close()
    assert (frame.picture is not None, frame.intensity.shape) == (wanted, SHAPE)
    if wanted:
        second_lens.assert_fits(frame)


def test_reading_goes_on_through_a_missing_a_silent_and_an_unplugged_camera(monkeypatch):
    monkeypatch.setattr(camera, "_RETRY", 0.0)
    closed = []

    def device(*answers):
        answers = iter(answers)

        def read(timeout):
            if isinstance(answer := next(answers, None), Exception):
                raise answer
            return answer

        return SimpleNamespace(read=read, close=lambda: closed.append(True))

    lives = iter([None, device(), device(1, None, 2, RuntimeError("device\n gone")), device(3)])

    def open_camera():
        if (life := next(lives)) is None:
            raise Face3dError("not connected")
        return life

    missing, silent, *rest = islice(keep_reading(open_camera, threading.Event()), 6)
    assert missing == "not connected"
    assert "opened but sends nothing" in silent
    assert rest == [1, 2, "device gone", 3]
    assert len(closed) == 3
