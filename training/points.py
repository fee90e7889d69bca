"""Trains one of the point networks to tell simulated people apart.

Usage: python -m training.points pointnet|pointnet2|pointconv
"""

import argparse

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from face3d.methods.deep_features.point_cloud import FEATURES, PLACES, points_of
from face3d.registration.maps import RELIEF
from training.augment import augment, misalign
from training.descriptor import LOOKS, identity_loss, load_maps
from training.fitting import fit
from training.paths import WEIGHTS
from training.point_networks import NETWORKS

STEPS = {"pointnet": 1600, "pointnet2": 1400, "pointconv": 1800}


def batch_of_points(packed: torch.Tensor, step: int) -> torch.Tensor:
    """Like is compared with like, so a whole batch goes without intensity, or without offsets."""
    maps = misalign(augment(packed, torch.full((len(packed),), step % 5 > 0), LOOKS))
    if step % 5 == 2:  # a photo has no shape of its own, and its pose is less exact
        maps = misalign(maps)
        maps[:, RELIEF] = 0
    return torch.from_numpy(points_of(maps.numpy()))


def halve(name: str) -> None:
    """Store the large matrices as float16, which onnxruntime widens once, when it loads them."""
    model = onnx.load(WEIGHTS / f"{name}.onnx")
    for tensor in model.graph.initializer:
        values, wide = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 4096:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{wide}.half"))
            cast = helper.make_node("Cast", [tensor.name], [wide], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.save(model, WEIGHTS / f"{name}.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NETWORKS)
    name, maps = parser.parse_args().name, load_maps()
    torch.manual_seed(0)
    network = NETWORKS[name]()
    loss = identity_loss(maps, lambda packed, step: network(batch_of_points(packed, step)))
    fit(name, network, loss, STEPS[name], (len(PLACES), FEATURES))
    halve(name)


if __name__ == "__main__":
    main()
