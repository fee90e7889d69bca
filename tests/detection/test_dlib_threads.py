from concurrent.futures import ThreadPoolExecutor

from face3d.detection.dlib_finder import DlibFinder
from tests.people import recorded


def test_one_finder_serves_two_threads(demo):
    finder, frames = DlibFinder(), recorded(demo, "probe/ada")[-20:]
    with ThreadPoolExecutor(2) as pool:
        together = [len(found) for found in pool.map(finder.find, frames)]
    assert sum(together) > len(frames) / 2
    assert together == [len(finder.find(frame)) for frame in frames]
