"""Prints the default method's accuracy on the public and the simulated sets, as Markdown."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from benchmarks.accuracy import simulated
from benchmarks.accuracy.real import real_trials
from benchmarks.accuracy.setups import MIXED, SETUPS, Trials, joined
from face3d.evaluation.metrics import measure
from face3d.evaluation.trials import Kind, Trial, by_visit, visits_of
from face3d.simulation.actors import PRINTS
from training.paths import DATA

Row = tuple[str, Trials, Callable[[list[Trial]], str]]


def ranking(trials: list[Trial]) -> str:
    m = measure(trials)
    return " / ".join(
        f"{100 * (rate or 0):.1f}" for rate in (m.found, m.rank1, m.named_at_1_percent)
    )


def naming(trials: list[Trial]) -> str:
    m = measure(trials)
    wrong = f"{m.strangers_named} of {m.strangers}; {m.enrolled_misnamed} of {m.enrolled}"
    return f"{100 * (m.recall or 0):.1f}; {wrong}"


def spoofing(trials: list[Trial]) -> str:
    m = measure(trials)
    return f"{m.spoofs_named}; {m.spoofs_rejected} of {m.spoofs}"


def called_fake(trials: list[Trial]) -> str:
    m = measure(trials)
    return f"{m.real_called_fake} of {m.enrolled + m.strangers}"


def visiting(trials: list[Trial], by: float = 0.0) -> str:
    m = measure(by_visit(trials))
    early = sum(
        any(t.named_right and t.distance >= by for t in visit) for visit in visits_of(trials)
    )
    return f"{early} of {m.enrolled}; {m.strangers_named} of {m.strangers}; {m.enrolled_misnamed}"


def with_photos(trials: list[Trial]) -> str:
    visits = by_visit(
        [t for t in trials if t.kind is Kind.ENROLLED and simulated.has_photos(t.person)]
    )
    return f"{sum(visit.named_right for visit in visits)} of {len(visits)}"


def protocol(trials: list[Trial]) -> str:
    m = measure(trials)
    return f"{m.f1 or 0:.3f} / {m.precision or 0:.3f}"


def real_rows(pool: Executor) -> Iterator[Row]:
    names = ("kinect2", "rap3df")
    for name, trials in zip(names, pool.map(real_trials, [DATA / n for n in names]), strict=True):
        yield f"`{name}`: found / rank-1 / named right at 1%", trials, ranking
        yield f"`{name}`: recall; strangers named; enrolled misnamed", trials, naming
        yield f"`{name}`: real faces called fake", trials, called_fake
        if name == "kinect2":
            yield "`kinect2/spoof`: named; fake or no face", trials, spoofing


def simulated_rows(pool: Executor, setups: tuple[str, ...], scale: float) -> Iterator[Row]:
    def visits(condition: str, counts: dict[Kind, int]) -> Trials:
        work = [
            (kind, n) for kind, count in counts.items() for n in range(max(int(count * scale), 1))
        ]
        return joined(
            pool.map(
                partial(simulated.visit, setups, condition), *zip(*work, strict=True), chunksize=5
            )
        )

    outcome = "strangers named; enrolled misnamed"
    walk_ups = visits("walk-up", {Kind.ENROLLED: 200, Kind.STRANGER: 1000})
    yield f"walk-ups: named by 0.8 m; {outcome}", walk_ups, partial(visiting, by=0.8)
    yield "walk-ups of the ten with photos: named", walk_ups, with_photos
    yield "walk-ups: frames called fake", walk_ups, called_fake
    rounds = range(max(int(10 * scale), 1))
    yield (
        "thesis protocol: F1 / precision",
        joined(pool.map(partial(simulated.thesis_protocol, setups), rounds)),
        protocol,
    )
    for kind in PRINTS:
        yield f"{kind}, frames: named; fake or no face", visits(kind, {Kind.SPOOF: 60}), spoofing
    for condition in simulated.CONDITIONS:
        yield (
            f"{condition}: named; {outcome}",
            visits(condition, {Kind.ENROLLED: 40, Kind.STRANGER: 60}),
            visiting,
        )
    masks = {
        setup: by_visit(trials) for setup, trials in visits("3D mask", {Kind.SPOOF: 20}).items()
    }
    yield "3D mask, visits: named; fake or no face", masks, spoofing


def show(rows: Iterable[Row], setups: tuple[str, ...]) -> None:
    print(f"\n| | {' | '.join(setups)} |\n|{'---|' * (len(setups) + 1)}")
    for title, trials, cell in rows:
        cells = (cell(trials[setup]) if setup in trials else "" for setup in setups)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("real", "simulated"))
    parser.add_argument(
        "--scale", type=float, default=1.0, help="of the number of simulated visits"
    )
    parser.add_argument(
        "--setup", action="append", choices=(*SETUPS, MIXED), help="of those visits"
    )
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        if args.only != "simulated":
            show(real_rows(pool), SETUPS)
        if args.only != "real":
            setups = tuple(args.setup or (*SETUPS, MIXED))
            show(simulated_rows(pool, setups, args.scale), setups)


if __name__ == "__main__":
    main()
