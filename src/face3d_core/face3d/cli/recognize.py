"""`face3d recognize`: the faces in each frame, as text or JSON, with reasons if asked."""

import argparse
import json
import logging
import math
import sys
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from face3d.cli import options
from face3d.errors import Face3dError

if TYPE_CHECKING:
    from face3d.face import Face
    from face3d.frame import Frame
    from face3d.io.stream import Frames

logger = logging.getLogger(__name__)
_LEAD_IN = 10.0  # seconds before --start that are run unseen, so that tracks have their history


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=options.SOURCES)
    parser.add_argument("--stills", action="store_true", help="judge each frame on its own")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each frame")
    when = "seconds into the source, or a date and time such as 2026-05-31T14:05"
    parser.add_argument("--start", type=moment, default=-math.inf, metavar="TIME", help=when)
    parser.add_argument("--end", type=moment, default=math.inf, metavar="TIME", help="likewise")
    why = parser.add_argument_group("seeing why")
    why.add_argument(
        "--explain", action="store_true", help="add cues, threshold, reason and sample"
    )
    why.add_argument("--against", metavar="NAME", help="also compare each face with this person")
    why.add_argument(
        "--save", type=Path, metavar="DIR", help="write annotated frames, clouds and residuals"
    )
    options.add_settings(parser)


def moment(text: str) -> float | datetime:
    try:
        seconds = float(text)
    except ValueError:
        return datetime.fromisoformat(text)
    if not math.isfinite(seconds):
        raise ValueError(text)
    return seconds


def run(args: argparse.Namespace) -> None:
    from face3d.cli.explain import Explainer
    from face3d.io.sources import read_frames, without_strays
    from face3d.io.stream import numbered
    from face3d.pipeline import Pipeline
    from face3d.pipeline.troubleshooter import Troubleshooter

    config = options.config_from(args)
    wanted = set(without_strays([Path(given) for given in args.sources]))
    names = [given for given in args.sources if Path(given) in wanted]
    starts, sources = zip(
        *(_window(read_frames(n, config.sensor), args) for n in names), strict=True
    )
    explain = args.explain or args.against is not None
    with options.existing_gallery(config) as gallery:
        pipeline = Pipeline(gallery, config)
        explainer = Explainer(pipeline, args.against, args.save, len(sources))
        for index, frames in groupby(numbered(sources), itemgetter(0)):
            pipeline.reset()
            given, source = names[index], sources[index]
            process = pipeline.process_still if args.stills or source.stills else pipeline.process
            trouble = Troubleshooter(config.sensor)
            with options.progress_bar(given, source.count, hide=sys.stdout.isatty()) as bar:
                for _, frame in options.counted(frames, bar):
                    faces = process(frame)
                    trouble.see(frame, faces)
                    if frame.stamp < starts[index]:
                        continue
                    reasons = (
                        explainer.explain(index + 1, frame, faces) if explain or args.save else []
                    )
                    line = _line(given, frame, faces, reasons if explain else [])
                    print(json.dumps(line) if args.json else _text(line, frame.colour is None))
            if trouble.cause:
                logger.warning("%s: %s", given, trouble.cause)


def _line(
    given: str, frame: "Frame", faces: list["Face"], reasons: list[dict[str, Any]]
) -> dict[str, Any]:
    described = [_describe(face, frame.shrunk) for face in faces]
    for face, reason in zip(described, reasons, strict=False):
        face |= reason
    return {
        "source": given,
        "frame": frame.label,
        "stamp": round(frame.stamp, 6),
        "faces": described,
    }


def _window(frames: "Frames", args: argparse.Namespace) -> tuple[float, "Frames"]:
    """The first stamp to show, and the frames to run."""
    if (args.start, args.end) == (-math.inf, math.inf):
        return -math.inf, frames
    if frames.stills:
        raise Face3dError(f"--start and --end do not go with photos, such as {frames.source}")
    origin = frames.first_stamp()
    start, end = (
        at.timestamp() if isinstance(at, datetime) else origin + at for at in (args.start, args.end)
    )
    start, end = start - 0.006, end + 0.006  # so that times rounded to hundredths are inside
    if not any(True for _ in frames.between(start, end).entries(start)):
        from face3d.evaluation.labels import clock_time

        begins = f", which begins at {clock_time(origin)}" if clock_time(origin) else ""
        raise Face3dError(f"no frame between --start and --end in {frames.source}{begins}")
    return start, frames.between(start - (0 if args.stills else _LEAD_IN), end)


def _describe(face: "Face", shrunk: float) -> dict[str, Any]:
    return {
        "track": int(face.track),
        "status": face.status.value,
        "name": face.name,
        "confidence": round(float(face.confidence), 4),
        "verified": bool(face.verified),
        "candidates": [
            {"name": c.name, "score": round(float(c.score), 3)} for c in face.candidates
        ],
        "box": [round(shrunk * int(value)) for value in face.box],
        "position": [round(float(value), 4) for value in face.position],
        "person_id": face.person_id,
        "spoken": face.spoken,
        "visitor": face.visitor,
        "velocity": [round(float(value), 3) for value in face.velocity],
        "engaged": face.engaged,
    }


def _text(line: dict[str, Any], has_depth: bool) -> str:
    from face3d.cli.explain import as_text
    from face3d.cli.main import printable

    def short(face: dict[str, Any]) -> str:
        what = (
            f"{face['name']} ({face['confidence']:.2f})" if face["name"] else f"[{face['status']}]"
        )
        place = f"at {math.hypot(*face['position']):.2f} m" if has_depth else "unverified"
        return f"{what} {place}"

    faces = line["faces"]
    head = f"{line['source']} {line['frame']}: {', '.join(map(short, faces)) or 'no face'}"
    return "\n".join([printable(head), *(as_text(face) for face in faces if "reason" in face)])
