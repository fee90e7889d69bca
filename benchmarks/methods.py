"""What each method costs."""

from collections.abc import Iterator

from benchmarks import people
from benchmarks.frames import play
from benchmarks.table import Row, timed
from face3d.config import Config
from face3d.config.methods import METHODS
from face3d.errors import Face3dError
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline

ENROLLED = 6  # few, since the largest networks take seconds to describe a person


def rows() -> Iterator[Row]:
    names = [str(number) for number in range(ENROLLED)]
    for method in METHODS:
        with Gallery.in_memory() as gallery:
            try:
                pipeline = Pipeline(gallery, Config(method=method))
            except Face3dError as error:  # its model is not installed
                print(f"{method}: {error}")
                continue
            pipeline.warm_up()
            people.gallery().copy_to(gallery, names)
            describing, _ = timed(lambda each: each.people, [pipeline])
            run = play(pipeline, people.walk_ups(), repeats=1)
            still, _ = timed(pipeline.process_still, people.stills()[::4])
        note = f"a still {still:.0f} ms, a template {describing / ENROLLED:.0f} ms; {run.summary}"
        yield Row(f"{method}: a frame of a walk-up, {ENROLLED} people enrolled", run.ms, note=note)
