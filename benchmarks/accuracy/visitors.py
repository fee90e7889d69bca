"""Prints how often a stranger who comes back gets their earlier id, and how often another's.

In each round, everyone in a set visits once, by a random still that is a good look. Then three more
stills of each come back, in a shuffled order, to the same running pipeline. With `--staff`, a third
of the people are enrolled, and are among those who come back. The limits were chosen on the people
who are not held out. The set `simulated` is of walk-ups in video.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, product

import numpy as np

from benchmarks.accuracy import simulated
from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from training.paths import DATA
from training.real_faces import held_out

_STAFF = 10
_RETURNS = 3  # of a person in a round


@cache
def stills(name: str) -> dict[str, list[Frame]]:
    """By person."""
    people: dict[str, list[Frame]] = {}
    for folder in sorted((DATA / name).glob("enroll/*")) + sorted((DATA / name).glob("probe/*")):
        people.setdefault(folder.name, []).extend(read_frames(folder))
    return people


def outcomes(name: str, seed: int, staff: bool) -> Iterator[tuple[str, str]]:
    """For each still, who it shows and what came of it."""
    rng, pipeline = np.random.default_rng(seed), Pipeline(Gallery.in_memory(), Config())
    people = {p: [own[i] for i in rng.permutation(len(own))] for p, own in stills(name).items()}
    order = [[*people][i] for i in rng.permutation(len(people))]
    enrolled = [p for p in order if (DATA / name / "enroll" / p).is_dir()][
        : len(order) // 3 * staff
    ]
    for person in enrolled:
        enrolment = Enrolment(pipeline, stills=True)
        for frame in read_frames(DATA / name / "enroll" / person):
            enrolment.add(frame)
        enrolment.commit(person, force=True)

    def seen(frame: Frame) -> Face | None:
        # Stills of one sitting carry stamps that would run out the visitors' time.
        return next(iter(pipeline.process_still(replace(frame, stamp=0.0))), None)

    owners, first, returns = {}, {}, []
    for person in order:
        frames = iter(people[person])
        for frame in () if person in enrolled else frames:
            if (face := seen(frame)) and face.visitor:
                own = owners.setdefault(face.visitor, person) == person
                yield person, "first visit: a new id" if own else "first visit: another's id"
                if own:
                    first[person] = face.visitor
                    break
        returns += [(person, frame) for frame in islice(frames, _RETURNS)]
    for person, frame in (returns[i] for i in rng.permutation(len(returns))):
        if (face := seen(frame)) is None:
            yield person, "no face"
        elif person in enrolled:
            yield (
                person,
                f"staff: {'named' if face.name else 'a visitor id' if face.visitor else 'neither'}",
            )
        elif not face.visitor:
            yield person, "return: a name" if face.name else "return: no id"
        elif face.visitor == first.get(person):
            yield person, "return: their earlier id"
        else:
            own = owners.setdefault(face.visitor, person) == person
            yield person, "return: a second id" if own else "return: another's id"


def walk_ups(rounds: int) -> Iterator[str]:
    """Simulated people walk up from 2 m in each round: some staff, and twice as many strangers."""
    pipeline, owners = Pipeline(Gallery.in_memory(), Config()), {}
    for index in range(_STAFF):
        enrolment = Enrolment(pipeline)
        for shot in scenes.film(scenes.head_turn(simulated.person(index), index, frames=15), index):
            enrolment.add(shot.frame)
        enrolment.commit(str(index))
    for turn, index in product(range(rounds), range(3 * _STAFF)):
        seed = 1000 * turn + index
        pipeline.reset()
        shots = scenes.film(scenes.walk_up(simulated.person(index), seed, 45, start=2.0), seed)
        ids = {face.visitor for shot in shots for face in pipeline.process(shot.frame)} - {""}
        if index < _STAFF:
            yield "staff: a visitor id for a while" if ids else "staff: never a visitor id"
            continue
        own = [each for each, owner in owners.items() if owner == index]
        what = "return" if own else "first visit"
        if any(owners.setdefault(each, index) != index for each in ids):
            yield f"{what}: another's id"
        elif not ids or not own:
            yield f"{what}: {'a new id' if ids else 'no id'}"
        else:
            yield "return: their earlier id" if ids == {own[0]} else "return: a second id"


def show(title: str, counts: Counter[str]) -> None:
    print(f"\n| {title} | Visits | Share, % |\n|---|---|---|")
    for outcome, count in sorted(counts.items()):
        total = sum(n for other, n in counts.items() if other.startswith(outcome.split(":")[0]))
        print(f"| {outcome} | {count} | {100 * count / total:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=("rap3df_v1", "kinect2"), metavar="SET")
    parser.add_argument("--rounds", type=int, default=10, help="each in another order")
    parser.add_argument("--staff", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="count those who are not held out")
    args = parser.parse_args()
    for name in args.sets:
        if name == "simulated":
            show("simulated walk-ups", Counter(walk_ups(args.rounds)))
            continue
        counts = Counter(
            outcome
            for seed in range(args.rounds)
            for person, outcome in outcomes(name, seed, args.staff)
            if (person in held_out(name)) != args.tuning
        )
        show(f"`{name}`", counts)


if __name__ == "__main__":
    main()
