"""How often one face could take another's place between two frames, unnoticed by the tracker.

The tracker skips the descriptor only where the imprint sees the same face. So the imprint loses
nothing for as long as it misses no swap. Usage: python -m benchmarks.accuracy.swaps
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from benchmarks.accuracy.simulated import person
from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Frame, Sample
from face3d.io.sources import read_frames
from face3d.simulation import scenes
from face3d.simulation.stereo import StereoCamera
from face3d.tracking.imprint import Imprint
from face3d.tracking.in_depth import DepthSight
from training.faces import found
from training.paths import DATA

PEOPLE = 30
_FRONTAL = 7  # of kinect2's probes


def _saturated(frame: Frame) -> Frame:
    """The brightest 70% of the middle of a head's crop is white."""
    assert frame.intensity is not None
    rows, columns = (slice(side // 3, -side // 3) for side in frame.depth.shape)
    white = np.float32(np.percentile(frame.intensity[rows, columns], 30))
    return replace(frame, intensity=np.minimum(frame.intensity, white))


FAULTS: dict[str, Callable[[Frame], Frame]] = {
    "": lambda frame: frame,
    ", depth alone": lambda frame: replace(frame, intensity=None, picture=None),
    ", saturated": _saturated,
}


def groups() -> Iterator[tuple[str, list[Frame]]]:
    """One frame of each person. The simulated ones share their pose and expression."""
    yield (
        "`kinect2`",
        [list(read_frames(p))[_FRONTAL] for p in sorted(DATA.glob("kinect2/probe/*"))],
    )
    for name in ("rap3df_v1", "rap3df_v1_rgbd"):
        yield (
            f"`{name}`",
            [next(iter(read_frames(p))) for p in sorted(DATA.glob(f"{name}/enroll/*"))],
        )
    people, rng = [person(index) for index in range(PEOPLE)], np.random.default_rng(0)
    for z in (0.6, 1.0, 1.4):
        actors = [actor for who in people for (actor,) in scenes.walk_up(who, 1, 1, z)]
        yield f"ToF at {z} m", [shot.frame for shot in scenes.film([actor] for actor in actors)]
        yield (
            f"stereo at {z} m",
            [StereoCamera().capture(a.meshes, rng, 0, (a.pose[:3, 3], 0.22)) for a in actors],
        )


def missed(looks: list[Sample]) -> tuple[int, int, int]:
    """The swaps; those that the imprint misses; and those that the full comparison misses."""
    sight, pairs = DepthSight(DepthFinder()), list(permutations(looks, 2))
    imprints = {look: Imprint.take(look.frame, look.pose) for look in looks}
    quick = (imprints[a].laid_on(b.frame, b.pose).change_from(imprints[a]) for a, b in pairs)
    full = (sight.change(a, b) for a, b in pairs)
    return len(pairs), sum(change.same_face for change in quick), sum(c <= 0 for c in full)


def main() -> None:
    print("| | swaps | missed by the imprint | missed by the full comparison |\n|---|---|---|---|")
    for title, frames in groups():
        looks = found(frames, DepthFinder())
        for fault, spoil in FAULTS.items():
            if spoil is not _saturated or frames[0].intensity is not None:
                counts = missed([Sample(spoil(look.frame), look.pose) for look in looks])
                print(f"| {title}{fault} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main()
