"""Simulated people's photos, saved as a phone saves them."""

import math

from PIL import Image

from face3d.simulation.person import random_person
from face3d.simulation.photo import photo_session

SEEDS = {"cy": 880_001, "di": 880_002, "stranger": 880_003}


def person(head_model, name):
    return random_person(head_model, SEEDS[name])


def photos(head_model, name, **options):
    return photo_session(person(head_model, name), SEEDS[name], **options)


def save(frame, path, zoom=1):
    """On its side, with the turn and the focal length in its EXIF."""
    height, width = frame.depth.shape
    exif = Image.Exif()
    exif[0x0112] = 6
    millimetres = frame.camera.fx * math.hypot(36, 24) / math.hypot(width, height)
    exif.get_ifd(0x8769)[0xA405] = round(millimetres)
    image = Image.fromarray(frame.colour).resize((zoom * width, zoom * height))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=92)
    return path


def save_all(frames, folder):
    for frame in frames:
        save(frame, folder / f"IMG_{frame.label}.JPG")
    return folder
