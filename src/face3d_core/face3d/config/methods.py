"""Every recognition method, by name. A method's code is imported only when it is used."""

from typing import TYPE_CHECKING, Literal, NamedTuple


class Entry(NamedTuple):
    matcher: str  # its module under `face3d.methods`, and its class
    argument: str  # the field of `Config` that the class takes
    finds_in_2d: bool = False  # as the first thesis does; the others find faces in depth


METHODS = {
    "fused": Entry("fused.matcher:Fused", "embedding"),
    "colored_icp": Entry("icp_and_svm.colored_icp:ColoredIcp", "thesis", True),
    "projection_25d": Entry("icp_and_svm.projection_25d:Projection25d", "thesis", True),
    "embedding_svm": Entry("icp_and_svm.embedding_svm:EmbeddingSvm", "embedding", True),
    "pointnet": Entry("deep_features.point_network:PointNetwork", "method"),
    "pointnet2": Entry("deep_features.point_network:PointNetwork", "method"),
    "pointconv": Entry("deep_features.point_network:PointNetwork", "method"),
    "vgg16": Entry("deep_features.imagenet:ImageNetFeatures", "method"),
    "resnet50": Entry("deep_features.imagenet:ImageNetFeatures", "method"),
}
if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[*METHODS]
