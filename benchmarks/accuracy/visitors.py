"""Prints how often a stranger who comes back gets their earlier id, and how often another's.

Everyone in a set visits once, by one still that is a good look. Then their other stills come back,
each alone and in a shuffled order, to the same running pipeline. With `--staff`, a third of the
people are enrolled, and are among those who come back. The limits were chosen on the people who
are not held out.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from training.paths import DATA
from training.real_faces import held_out

_MOST_STILLS = 18  # of a person


def stills(name: str, rng: np.random.Generator) -> dict[str, list[Frame]]:
    """By person; those to enrol from come first."""
    people: dict[str, list[Frame]] = {}
    for folder in sorted((DATA / name).glob("enroll/*")) + sorted((DATA / name).glob("probe/*")):
        frames = list(read_frames(folder))
        people.setdefault(folder.name, []).extend(frames[i] for i in rng.permutation(len(frames)))
    return {person: frames[:_MOST_STILLS] for person, frames in people.items()}


def outcomes(name: str, seed: int, staff: bool) -> Iterator[tuple[str, str]]:
    """For each still, who it shows and what came of it."""
    rng, pipeline = np.random.default_rng(seed), Pipeline(Gallery.in_memory(), Config())
    people = stills(name, rng)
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
        returns += [(person, frame) for frame in frames]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=("rap3df_v1", "kinect2"), metavar="SET")
    parser.add_argument("--rounds", type=int, default=3, help="each in another order")
    parser.add_argument("--staff", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="count those who are not held out")
    args = parser.parse_args()
    for name in args.sets:
        counts = Counter(
            outcome
            for seed in range(args.rounds)
            for person, outcome in outcomes(name, seed, args.staff)
            if (person in held_out(name)) != args.tuning
        )
        print(f"\n| `{name}` | Stills | Share, % |\n|---|---|---|")
        for outcome, count in sorted(counts.items()):
            kind = outcome.split(":")[0]
            total = sum(n for other, n in counts.items() if other.startswith(kind))
            print(f"| {outcome} | {count} | {100 * count / total:.1f} |", flush=True)


if __name__ == "__main__":
    main()
