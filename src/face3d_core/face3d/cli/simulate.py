"""Write simulated depth frames, with ground truth, as a recording or a bag; or photos."""

import argparse
from pathlib import Path

from face3d.errors import Face3dError

SCENES = ("walk_up", "head_turn", "walk_by", "print", "bent_print", "screen", "empty", "photos")
MOST_FRAMES = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--scene", choices=SCENES, default="walk_up")
    parser.add_argument("--person", type=int, default=0, help="the same number is the same person")
    parser.add_argument("--seed", type=int, default=0, help="of the motion, room and noise")
    parser.add_argument("--frames", type=int, default=45, help="at 30 Hz; a walk_by sets its own")
    parser.add_argument(
        "--camera",
        choices=("tof", "stereo"),
        default="tof",
        help="tof gives depth and infrared; stereo gives depth, and colour by a second lens",
    )
    parser.add_argument(
        "--size",
        type=int,
        nargs=2,
        metavar=("W", "H"),
        help="of the depth (default: 224 171 for tof, 1280 720 for stereo)",
    )
    parser.add_argument("--start", type=float, default=1.5, help="metres at which a walk_up begins")
    parser.add_argument("--room", action="store_true", help="put a wall and things behind")
    parser.add_argument(
        "--bag", action="store_true", help="write a rosbag2 (MCAP), not a recording folder"
    )
    parser.add_argument(
        "--head-model",
        type=Path,
        help="an ICT-FaceKit checkout (default: the one that `face3d models fetch photos` gets)",
    )


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from face3d.reconstruction.head_model import HeadModel, installed_head_model
    from face3d.simulation import scenes
    from face3d.simulation.camera import TofCamera
    from face3d.simulation.output import write_photos, write_shots
    from face3d.simulation.person import random_person
    from face3d.simulation.photo import photo_session
    from face3d.simulation.stereo import StereoCamera

    if not 1 <= args.frames <= MOST_FRAMES:
        raise Face3dError(f"--frames must be from 1 to {MOST_FRAMES}")
    if not all(16 <= side <= 2048 for side in args.size or ()):
        raise Face3dError("each side of --size must be from 16 to 2048")
    if not 0.3 <= args.start <= 10:
        raise Face3dError("--start must be from 0.3 to 10 metres")
    if min(args.person, args.seed) < 0:
        raise Face3dError("--person and --seed must not be negative")
    if args.scene == "photos" and args.bag:
        raise Face3dError("photos are written as files; leave --bag out")
    model = HeadModel.load(args.head_model) if args.head_model else installed_head_model()
    person = random_person(model, args.person)
    if args.scene == "photos":
        write_photos(args.output, photos := photo_session(person, args.person, sitting=args.seed))
        print(f"wrote {len(photos)} photos to {args.output}")
        return
    scene: scenes.Scene
    if args.scene == "empty":
        scene = [[]] * args.frames
    elif args.scene == "walk_by":
        scene = scenes.walk_by(person, args.seed)
    elif args.scene == "walk_up":
        scene = scenes.walk_up(person, args.seed, args.frames, args.start)
    elif args.scene == "head_turn":
        scene = scenes.head_turn(person, args.seed, args.frames)
    else:
        scene = scenes.held_print(person, args.seed, args.frames, args.scene)
    furnished = args.room or args.scene == "empty"
    backdrop = scenes.room(args.seed, distance=max(args.start, 1.5) + 1.1) if furnished else ()
    camera = StereoCamera() if args.camera == "stereo" else TofCamera()
    shots = scenes.film(
        scene, args.seed, camera.resized(*args.size) if args.size else camera, backdrop
    )
    total = None if args.scene == "walk_by" else args.frames
    count = write_shots(args.output, tqdm(shots, total=total, unit="frame", disable=None), args.bag)
    print(f"wrote {count} frames to {args.output}")
