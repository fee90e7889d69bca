"""Prints how often a gallery of one person names a stranger, when both looks have the same fault.

The people are those of `kinect2`. Their samples go straight into the gallery, as in one that was
filled before poor looks were refused. Each cell is frames named, and then pairs of people in which
any frame was.
"""

import argparse
from collections.abc import Callable

import numpy as np

from face3d.config import Config
from face3d.config.methods import METHODS
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from training import spoiling
from training.real_faces import longer, looks, wider

People = dict[str, list[Sample]]
_PROBES = 6  # of each person
_NO_DOWNLOAD = [*METHODS][:7]


def _people(change: Callable | None = None, spoil: spoiling.Spoiler | None = None) -> People:
    rng, people = np.random.default_rng(0), {}
    for person, own in looks("kinect2", "probe", change):
        chosen = [own[place] for place in rng.permutation(len(own))[: 5 + _PROBES]]
        people[person] = [spoil(look, rng) for look in chosen] if spoil else chosen
    return people


def _one_turned(own: list[Sample]) -> list[Sample]:
    return [min(own, key=lambda look: look.view[2])]


def cell(pipeline: Pipeline, people: People, choose: Callable = list) -> str:
    named, needed = [], pipeline.config.decision.needed(1)
    for person, own in ((person, own) for person, own in people.items() if own):
        pipeline.gallery.add("one", choose(own[:5]), replace=True)
        for probes in (theirs[5:] for other, theirs in people.items() if other != person):
            named.append([any(c.score >= needed for c in pipeline.match([p])) for p in probes])
    frames = f"{sum(map(sum, named))} of {sum(map(len, named))}"
    return f"{frames}; {sum(map(any, named))} of {sum(map(bool, named))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=_NO_DOWNLOAD, metavar="METHOD")
    faults = {
        "none": (_people(),),
        "one turned still": (_people(), _one_turned),
        "saturated": (_people(spoil=spoiling.saturated),),
        "noisy": (_people(spoil=spoiling.noisy),),
        "masked": (_people(spoil=spoiling.masked),),
        "focal length 20% short": (_people(wider),),
        "20% long": (_people(longer),),
    }
    print(f"| | {' | '.join(faults)} |\n|{'---|' * (len(faults) + 1)}")
    for method in parser.parse_args().methods:
        pipeline = Pipeline(Gallery.in_memory(), Config(method=method))
        cells = (cell(pipeline, *fault) for fault in faults.values())
        print(f"| `{method}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
