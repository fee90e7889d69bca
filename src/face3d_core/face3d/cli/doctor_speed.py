"""The part of `face3d doctor` that times the pipeline on this host."""

import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from face3d.cli.doctor_cameras import Finding, check
from face3d.config import Config

if TYPE_CHECKING:
    from face3d.frame import Frame

_RATE = 30  # frames a second
_SECONDS = 3  # of video that are timed


def speed_findings(config: Config) -> Iterator[Finding]:
    from face3d.gallery.store import Gallery
    from face3d.pipeline import Pipeline
    from face3d.pipeline.warm_up import drawn_look

    look = drawn_look(colour=False)
    with Gallery.in_memory() as gallery:
        gallery.add("mean", [look])
        pipeline = Pipeline(gallery, config)
        pipeline.warm_up()
        found = pipeline.process_still(look.frame)
        yield check(found, f"{config.method} runs", f"{config.method} misses a drawn face", "note")
        first = min(_cpu_ms(pipeline.process_still, [look.frame]) for _ in range(3))
        video = [replace(look.frame, stamp=i / _RATE) for i in range(_SECONDS * _RATE)]
        each = _cpu_ms(pipeline.process, video)
    text = (
        f"one drawn face at 0.6 m: {first:.0f} ms of CPU for the first frame, then {each:.1f} ms "
        f"a frame, so one core can take {1000 / each:.0f} frames a second"
    )
    yield check(each < 1000 / _RATE, text, f"{text}; at {_RATE} Hz some will be skipped", "note")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    yield Finding(
        "ok", f"that took {peak:.0f} MB of memory; a first run, which compiles, takes more"
    )


def _cpu_ms(work: Callable[["Frame"], object], frames: list["Frame"]) -> float:
    start = time.process_time()
    for frame in frames:
        work(frame)
    return 1000 * (time.process_time() - start) / len(frames)
