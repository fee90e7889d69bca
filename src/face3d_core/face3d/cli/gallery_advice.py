"""`face3d gallery show` and `check`: why someone is not named, and what mends that."""

import json
import math
from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from face3d.cli import options
from face3d.cli.gallery import described, details_of
from face3d.cli.main import printable
from face3d.config import Config
from face3d.enrolment.checking import Findings, check_gallery, common_flaw
from face3d.enrolment.identity import judging, turned_away
from face3d.enrolment.rating import rate
from face3d.errors import Face3dError
from face3d.evaluation.results import Table
from face3d.face import Candidate
from face3d.frame import Sample
from face3d.gallery.store import Gallery, SampleInfo
from face3d.geometry.rigid import view_angles
from face3d.pipeline import Pipeline


def show(gallery: Gallery, config: Config, name: str, as_json: bool) -> None:
    person, infos, samples = gallery.person(name), gallery.sample_info(name), gallery.samples(name)
    assert person  # or `sample_info` has refused
    rows, rating = list(map(_row, infos)), rate(infos, common_flaw(samples.values()))
    alike = _look_alike(gallery, config, name, samples.values())
    needed = config.decision.needed(len(gallery.names()))
    if as_json:
        nearest = alike and {"name": alike.name, "score": round(float(alike.score), 3)}
        about = {"look_alike": nearest, "threshold": round(needed, 3)}
        advice = {"rating": rating.grade, "advice": rating.advice}
        print(json.dumps({**details_of(person), "samples": rows, **about, **advice}))
        return
    header = ["sample", "added", "metres", "yaw", "pitch", "kind", "frame"]
    cells = [[printable(str(value)) for value in row.values()] for row in rows]
    print(Table(f"{described(person)}: {len(rows)} sample(s)", header, cells))
    print(f"id: {person.id}")
    if alike:
        score = f"score {alike.score:.1f} (a name needs {needed:.1f})"
        print(f"nearest look-alike: {alike.name}, {score}")
    print(f"rating: {rating.grade}", *rating.advice, sep="\n  ")


def _row(info: SampleInfo) -> dict[str, Any]:
    yaw, pitch = (round(angle) for angle in view_angles(info.pose))
    place = {"distance": round(math.hypot(*info.pose[:3, 3]), 2), "yaw": yaw, "pitch": pitch}
    origin = {"kind": "photo" if info.is_photo else "depth", "frame": info.label}
    return {"id": info.id, "added": info.added, **place, **origin}


def _look_alike(
    gallery: Gallery, config: Config, name: str, samples: Collection[Sample]
) -> Candidate | None:
    """Whom else the person's most frontal samples fit best."""
    if len(gallery.names()) < 2 or not samples:
        return None
    candidates = Pipeline(gallery, config).match(sorted(samples, key=turned_away)[:3])
    return next((candidate for candidate in candidates if candidate.name != name), None)


def check(gallery: Gallery, config: Config, as_json: bool) -> None:
    with options.progress_bar("checking", unit="step") as bar:
        found = check_gallery(Pipeline(gallery, judging(config)), options.follow(bar))
    if as_json:
        print(json.dumps(asdict(found)))
    elif not found.damaged:
        _print(found)
    if found.damaged:
        raise Face3dError(
            f"the samples of {', '.join(found.damaged)} are damaged; restore a backup, or remove "
            "and enrol them again"
        )


def _print(found: Findings) -> None:
    for name, rating in found.weak.items():
        print(f"weak: {name}: {'. '.join(rating.advice)}")
    for title, pairs, remedy in (
        ("doubled", found.doubled, "if they are one person, use `face3d gallery merge`"),
        ("look-alike", found.alike, "add a head turn from nearby to each, unless they are one"),
    ):
        for pair in pairs:
            print(f"{title}: {' and '.join(pair.names)}, score {pair.score:.1f}; {remedy}")
    print(
        f"{found.people} people: {len(found.weak)} weak, {len(found.doubled)} doubled, "
        f"{len(found.alike)} look-alike pair(s); a name needs a score of {found.threshold:.1f}"
    )
