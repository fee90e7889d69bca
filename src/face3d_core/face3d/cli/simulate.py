"""Write simulated ToF frames, with ground truth, as a recording or a bag; or photos."""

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
    parser.add_argument("--size", type=int, nargs=2, default=(224, 171), metavar=("W", "H"))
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

    if not 1 <= args.frames <= MOST_FRAMES:
        raise Face3dError(f"--frames must be from 1 to {MOST_FRAMES}")
    if not all(16 <= side <= 2048 for side in args.size):
        raise Face3dError("each side of --size must be from 16 to 2048")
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
    elif args.scene in ("walk_up", "head_turn"):
        scene = getattr(scenes, args.scene)(person, args.seed, args.frames)
    else:
        scene = scenes.held_print(person, args.seed, args.frames, args.scene)
    backdrop = scenes.room(args.seed) if args.room or args.scene == "empty" else ()
    shots = scenes.film(scene, args.seed, TofCamera().resized(*args.size), backdrop)
    total = None if args.scene == "walk_by" else args.frames
    count = write_shots(args.output, tqdm(shots, total=total, unit="frame", disable=None), args.bag)
    print(f"wrote {count} frames to {args.output}")
