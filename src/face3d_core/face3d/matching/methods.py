"""Builds the finder and the matcher that a method consists of. Each is imported only if used."""

from face3d.config import Config
from face3d.detection.finder import Finder
from face3d.matching.matcher import Matcher

_FIRST_THESIS = ("colored_icp", "projection_25d", "embedding_svm")  # it finds faces in 2D


def make_finder(config: Config) -> Finder:
    if config.method not in _FIRST_THESIS:
        from face3d.detection.depth_finder import DepthFinder

        return DepthFinder()
    if config.embedding.detector == "mtcnn":
        from face3d.detection.mtcnn import MtcnnFinder

        return MtcnnFinder()
    from face3d.detection.dlib_finder import DlibFinder

    return DlibFinder()


def make_matcher(config: Config) -> Matcher:
    if config.method == "colored_icp":
        from face3d.matching.colored_icp import ColoredIcp

        return ColoredIcp(config.thesis)
    if config.method == "projection_25d":
        from face3d.matching.projection_25d import Projection25d

        return Projection25d(config.thesis)
    if config.method == "embedding_svm":
        from face3d.matching.embedding_svm import EmbeddingSvm

        return EmbeddingSvm(config.embedding)
    if config.method in ("pointnet", "pointnet2", "pointconv"):
        from face3d.matching.point_network import PointNetwork

        return PointNetwork(config.method)
    if config.method in ("vgg16", "resnet50"):
        from face3d.matching.imagenet import ImageNetFeatures

        return ImageNetFeatures(config.method)
    from face3d.matching.fused import Fused

    return Fused(config.embedding)
