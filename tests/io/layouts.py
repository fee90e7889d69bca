"""Messages and bags as the seven known drivers publish them, made from plain frames.

The lens models here are written from their definitions, and share no code with face3d.io.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from face3d.io.bags.writer import BagWriter
from face3d.io.ros import cdr, fields
from face3d.io.ros.topics import CLOUD, IMAGE, INFO

DATATYPES = {"u1": 2, "i2": 3, "u2": 4, "u4": 6, "f4": 7, "f8": 8}
PMD = ("plumb_bob", [0.36, -4.4, 0.0, 0.0, 7.9])
AZURE = ("rational_polynomial", [0.52, -0.02, 4e-5, -9e-5, -0.002, 0.86, 0.08, -0.012])
ORBBEC = ("plumb_bob", AZURE[1])
FISHEYE = ("equidistant", [-0.03, 0.02, -0.004, 0.0])
PINHOLE = ("plumb_bob", [0.0] * 5)


def pixel_rays(camera, shape, lens):
    """x/z and y/z of every pixel of a camera with this distortion."""
    model, d = lens
    v, u = np.indices(shape)
    xd, yd = (u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy
    x, y = xd, yd
    for _ in range(40):
        r2 = x * x + y * y + 1e-30
        if model == "equidistant":
            angle = np.arctan(np.sqrt(r2))
            gain = angle * np.polyval([*d[::-1], 1], angle**2) / np.sqrt(r2)
            x, y = xd / gain, yd / gain
        else:
            k1, k2, p1, p2, k3, k4, k5, k6 = [*d, 0, 0, 0][:8]
            gain = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
            dx, dy = 2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
            x, y = (2 * x + (xd - dx) / gain) / 3, (2 * y + (yd - dy) / gain) / 3
    return x, y


@dataclass
class Raw:
    """What a camera with a real lens measures."""

    points: np.ndarray  # HxWx3, NaN where there is none
    intensity: np.ndarray
    info: dict

    @property
    def z(self):
        return self.points[..., 2]


def through(frame, lens):
    """`frame` as seen through `lens`."""
    x, y = pixel_rays(frame.camera, frame.depth.shape, lens)
    z, intensity = np.where(frame.depth > 0, frame.depth, np.nan), frame.intensity
    if lens != PINHOLE:
        at = [y * frame.camera.fy + frame.camera.cy, x * frame.camera.fx + frame.camera.cx]
        nearest, smooth = (map_coordinates(z, at, order=k, cval=np.nan) for k in (0, 1))
        corner = np.floor(at).astype(int).clip(0, np.reshape(z.shape, (2, 1, 1)) - 2)
        four = [z[corner[0] + i, corner[1] + j] for i in (0, 1) for j in (0, 1)]
        z = np.where(np.ptp(four, axis=0) < 0.03, smooth, nearest)
        intensity = map_coordinates(intensity, at, order=3).clip(0)
    info = fields.info_fields(frame) | {"distortion_model": lens[0], "d": lens[1]}
    return Raw(np.dstack([x * z, y * z, z]).astype(np.float32), intensity, info)


def image(array, encoding=None):
    return IMAGE, fields.image_fields(array) | ({"encoding": encoding} if encoding else {})


def cloud(columns, step=None, offsets=None, order="<", row_padding=0):
    """`columns` is name -> array, HxW or N, in the order in which the fields are listed."""
    arrays = [np.atleast_2d(column) for column in columns.values()]
    sizes = [array.itemsize for array in arrays]
    offsets = offsets or np.cumsum([0, *sizes[:-1]]).tolist()
    formats = [order + array.dtype.str[1:] for array in arrays]
    layout = {"names": list(columns), "formats": formats, "offsets": offsets}
    table = np.zeros(arrays[0].shape, np.dtype(layout | {"itemsize": step or sum(sizes)}))
    for name, array in zip(columns, arrays, strict=True):
        table[name] = array
    rows = np.pad(table.view(np.uint8).reshape(len(table), -1), ((0, 0), (0, row_padding)))
    described = [
        {"name": name, "offset": offset, "datatype": DATATYPES[kind[1:]], "count": 1}
        for name, offset, kind in zip(columns, offsets, formats, strict=True)
    ]
    return CLOUD, {
        "height": table.shape[0],
        "width": table.shape[1],
        "fields": described,
        "is_bigendian": order == ">",
        "point_step": table.itemsize,
        "row_step": rows.shape[1],
        "data": rows.tobytes(),
        "is_dense": True,
    }


def xyz(points):
    return {name: points[..., axis] for axis, name in enumerate("xyz")}


def millimetres(z):
    return image(np.nan_to_num(z * 1000).round().astype(np.uint16), "16UC1")


def mono16(raw):
    return raw.intensity.round().clip(0, 65535).astype(np.uint16)


def mono8(raw):
    """Rescaled for each frame."""
    return (
        (raw.intensity * 255 / np.percentile(raw.intensity, 99.9)).clip(0, 255).round().astype("u1")
    )


def packed_rgb(raw):
    return (mono8(raw).astype(np.uint32) * 0x010101).view(np.float32)


def pmd(frame):
    raw = through(frame, PMD)
    confidence = np.isfinite(raw.z).astype(np.float32)
    return {
        "/pmd_royale_ros_camera_node/depth_image_0": image(np.nan_to_num(raw.z)),
        "/pmd_royale_ros_camera_node/gray_image_0": image(mono8(raw)),
        "/pmd_royale_ros_camera_node/camera_info": (INFO, raw.info),
        "/pmd_royale_ros_camera_node/point_cloud_0": cloud(xyz(raw.points) | {"conf": confidence}),
    }


def pico_flexx(frame):
    raw = through(frame, PMD)
    noise = np.full_like(raw.z, 0.002)
    extra = {"noise": noise, "intensity": mono16(raw), "gray": mono8(raw)}
    return {
        "/pico_flexx/image_depth": image(np.nan_to_num(raw.z)),
        "/pico_flexx/image_mono16": image(mono16(raw)),
        "/pico_flexx/image_mono8": image(mono8(raw)),
        "/pico_flexx/image_noise": image(noise),
        "/pico_flexx/camera_info": (INFO, raw.info),
        "/pico_flexx/points": cloud(xyz(raw.points) | extra),
    }


def azure_kinect(frame):
    raw = through(frame, AZURE)
    return {
        "/depth/image_raw": millimetres(raw.z),
        "/depth/camera_info": (INFO, raw.info),
        "/ir/image_raw": image(mono16(raw)),
        "/ir/camera_info": (INFO, raw.info),
        "/depth_to_rgb/image_raw": millimetres(raw.z[:32, :32]),
        "/rgb/image_raw": image(np.zeros((32, 32, 3), np.uint8)),
        "/rgb/camera_info": (INFO, raw.info | {"width": 32, "height": 32}),
        "/points2": cloud(xyz(raw.points), step=16),
    }


def orbbec(frame):
    raw = through(frame, ORBBEC)
    return {
        "/camera/depth/image_raw": millimetres(raw.z),
        "/camera/depth/camera_info": (INFO, raw.info),
        "/camera/ir/image_raw": image(mono16(raw)),
        "/camera/ir/camera_info": (INFO, raw.info),
        "/camera/depth/points": cloud(xyz(raw.points[np.isfinite(raw.z)]), step=16),
    }


def realsense(frame):
    raw = through(frame, PINHOLE)
    seen = np.isfinite(raw.z)
    points = xyz(raw.points[seen]) | {"rgb": packed_rgb(raw)[seen]}
    return {
        "/camera/camera/depth/image_rect_raw": millimetres(raw.z),
        "/camera/camera/depth/camera_info": (INFO, raw.info),
        "/camera/camera/infra1/image_rect_raw": image(mono8(raw)),
        "/camera/camera/infra2/image_rect_raw": image(np.roll(mono8(raw), 20, axis=1)),
        "/camera/camera/infra1/camera_info": (INFO, raw.info),
        "/camera/camera/depth/color/points": cloud(points, step=20, offsets=[0, 4, 8, 16]),
    }


def ifm3d(frame):
    raw = through(frame, FISHEYE)
    return {
        "/ifm3d/camera/distance": image(np.nan_to_num(np.linalg.norm(raw.points, axis=-1))),
        "/ifm3d/camera/amplitude": image(raw.intensity.astype(np.float32)),
        "/ifm3d/camera/camera_info": (INFO, raw.info),
        "/ifm3d/camera/cloud": cloud(xyz(np.nan_to_num(raw.points))),
    }


def arducam(frame):
    """Its example takes each pixel's range for z."""
    points = through(frame, PINHOLE).points
    points = points[np.isfinite(points[..., 2])]
    stretched = points * (np.linalg.norm(points, axis=1) / points[:, 2])[:, None]
    return {"/point_cloud": (*cloud(xyz(stretched)), "map")}


LAYOUTS = {
    f.__name__: f for f in (pmd, pico_flexx, azure_kinect, orbbec, realsense, ifm3d, arducam)
}


def message(kind_and_fields, stamp=1.0):
    """From a type, its fields and perhaps a frame's name. A message is passed on as it is."""
    if not isinstance(kind_and_fields, tuple):
        return kind_and_fields
    kind, content, frame_id = (*kind_and_fields, "camera")[:3]
    return cdr.build(kind, content, round(stamp * 1e9), frame_id)


def write(folder, frames, layout, start=1_700_000_000.0):
    """A bag of `frames`; `layout` takes a frame to topic -> (type, fields)."""
    with BagWriter(folder) as writer:
        for frame in frames:
            for topic, content in layout(frame).items():
                made, time = message(content, start + frame.stamp), (start + frame.stamp) * 1e9
                writer.write(cdr.topic(topic, made.__msgtype__), round(time), cdr.serialize(made))
    return folder
