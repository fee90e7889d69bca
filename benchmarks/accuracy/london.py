"""Every method on the London photos, by angle.

All 49 people are enrolled. Only the 24 whom no weights have seen, and the strangers, are probed.
"""

from collections.abc import Iterable, Sequence

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.evaluation.metrics import measure
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind, Trial
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from training.paths import DATA
from training.staging import small_and_blurred

ANGLES = ("front", "3quarter", "profile")
People = dict[str, list[Sample]]


def enrolled(name: str, front_only: bool = False) -> list[Sample]:
    folder = DATA / "london" / "enroll" / name
    return samples_of(read_frames(folder / "neutral_front.jpg" if front_only else folder))


def samples_of(frames: Iterable[Frame]) -> list[Sample]:
    """What an enrolment stores."""
    pipeline = Pipeline(Gallery.in_memory(), Config())
    enrolment = Enrolment(pipeline)
    for frame in frames:
        enrolment.add(frame)
    enrolment.commit("someone")
    return list(pipeline.gallery.samples("someone").values())


def names() -> list[str]:
    return sorted(path.name for path in (DATA / "london" / "enroll").iterdir())


def knowing(people: People, method: str = "fused") -> Pipeline:
    pipeline = Pipeline(Gallery.in_memory(), Config(method=method))
    for name, samples in people.items():
        pipeline.gallery.add(name, samples)
    return pipeline


def trials(pipeline: Pipeline, small: bool = False) -> list[Trial]:
    found: list[Trial] = []
    for folder in sorted((DATA / "london" / "probe").iterdir()):
        if folder.name not in names()[::2]:
            frames = (small_and_blurred(frame) if small else frame for frame in read_frames(folder))
            kind = Kind.ENROLLED if folder.name in names() else Kind.STRANGER
            found += run_trials(pipeline, frames, kind, folder.name, folder.name, stills=True)
    return found


def cell(tried: Sequence[Trial]) -> str:
    ranks = (measure([t for t in tried if t.visit.endswith(angle)]).rank1 for angle in ANGLES)
    whole = measure(tried)
    by_angle = " / ".join(f"{100 * (rank or 0):.1f}" for rank in ranks)
    return f"{by_angle}; {100 * (whole.recall or 0):.1f}; {whole.wrong_names}"


def row(all_views: People, fronts: People, method: str) -> str:
    whole = knowing(all_views, method)
    runs = trials(whole), trials(knowing(fronts, method)), trials(whole, small=True)
    return f"| `{method}` | {' | '.join(map(cell, runs))} |"
