"""Builds the finder and the matcher that a method consists of. Each is imported only if used."""

from pkgutil import resolve_name

from face3d.config import Config
from face3d.config.methods import METHODS
from face3d.detection.finder import Finder
from face3d.matching.matcher import Matcher


def make_finder(config: Config) -> Finder:
    if not METHODS[config.method].finds_in_2d:
        from face3d.detection.depth_finder import DepthFinder

        return DepthFinder()
    if config.embedding.detector == "mtcnn":
        from face3d.detection.mtcnn import MtcnnFinder

        return MtcnnFinder()
    from face3d.detection.dlib_finder import DlibFinder

    return DlibFinder()


def make_matcher(config: Config) -> Matcher:
    entry = METHODS[config.method]
    matcher: Matcher = resolve_name(f"face3d.methods.{entry.matcher}")(
        getattr(config, entry.argument)
    )
    return matcher
