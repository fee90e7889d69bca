"""A RealSense with no hardware, made of the real library's software device."""

from contextlib import contextmanager

import pyrealsense2 as rs

STREAMS = {
    "depth": (rs.stream.depth, rs.format.z16, 2, 0),
    "infrared": (rs.stream.infrared, rs.format.y8, 1, 1),
    "right": (rs.stream.infrared, rs.format.y8, 1, 2),
    "color": (rs.stream.color, rs.format.rgb8, 3, 0),
}


class SoftwareCamera:
    def __init__(self, unit, depth_lens, colour_lens=None, from_depth=None, bend=0.0):
        """A lens is a camera and a shape. `bend` is the colour's first distortion coefficient."""
        self.device, self._unit, self._sent = rs.software_device(), unit, []
        self.device.register_info(rs.camera_info.serial_number, "42")
        stereo = self.device.add_sensor("Stereo Module")
        stereo.add_read_only_option(rs.option.depth_units, unit)
        self.sensors = dict.fromkeys(("depth", "infrared", "right"), stereo)
        if colour_lens:
            self.sensors["color"] = self.device.add_sensor("RGB Camera")
        self.profiles = {}
        for uid, (name, sensor) in enumerate(self.sensors.items()):
            (camera, shape), lens = colour_lens if name == "color" else depth_lens, rs.intrinsics()
            (lens.height, lens.width), lens.model = shape, rs.distortion.inverse_brown_conrady
            lens.fx, lens.fy, lens.ppx, lens.ppy = camera.intrinsics
            lens.coeffs = [bend * (name == "color"), 0, 0, 0, 0]
            for rate in (6, 30):
                video = rs.video_stream()
                video.type, video.fmt, video.bpp, video.index = STREAMS[name]
                (video.height, video.width), video.fps, video.intrinsics = shape, rate, lens
                video.uid = uid
                self.profiles[name] = sensor.add_video_stream(video).as_video_stream_profile()
        if colour_lens:
            place = rs.extrinsics()
            place.rotation, place.translation = from_depth[:3, :3].T.ravel(), from_depth[:3, 3]
            self.profiles["depth"].register_extrinsics_to(self.profiles["color"], place)

    @contextmanager
    def streaming(self, *names):
        for name in names:
            self.sensors[name].open([self.profiles[name]])
            self.sensors[name].start(lambda frame: None)
        yield
        for name in names:
            self.sensors[name].stop()
            self.sensors[name].close()

    def send(self, name, seconds, image):
        """No two frames have the same number, as when each stream counts its own."""
        frame = rs.software_video_frame()
        frame.bpp, frame.stride = STREAMS[name][2], image.strides[0]
        frame.profile, frame.depth_units = self.profiles[name], self._unit
        frame.frame_number, frame.timestamp, frame.pixels = len(self._sent), seconds * 1000, image
        self._sent.append((frame, image))
        self.sensors[name].on_video_frame(frame)
