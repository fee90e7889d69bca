"""Trials on a data set of real stills."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.setups import SETUPS, Setups, Trials, joined
from face3d.evaluation.dataset import read_dataset
from face3d.evaluation.trials import Kind
from face3d.io.sources import read_frames


def real_trials(folder: Path, names: Sequence[str] = SETUPS) -> Trials:
    dataset, setups = read_dataset(folder), Setups(names)
    for person, (source,) in dataset.enroll.items():
        setups.enrol(person, read_frames(source), stills=True)
    work = [
        (p, s, Kind.ENROLLED if p in dataset.enroll else Kind.STRANGER)
        for p, s in dataset.probe.items()
    ]
    work += [(person, sources, Kind.SPOOF) for person, sources in dataset.spoof.items()]
    return joined(
        setups.run(read_frames(path), kind, person, str(path), True)
        for person, (path,), kind in work
    )
