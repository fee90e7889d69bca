"""The layers of the point networks.

Each is built for a set of places (Nx3, in decimetres) and takes batch x N x channels. What depends
on the places alone is worked out once a batch, and onnxruntime folds it into constants.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def farthest(places: Tensor, count: int) -> Tensor:
    """Farthest point sampling."""
    chosen, gaps = [places[0]], (places - places[0]).norm(dim=1)
    while len(chosen) < count:
        chosen.append(places[gaps.argmax()])
        gaps = gaps.minimum((places - chosen[-1]).norm(dim=1))
    return torch.stack(chosen)


class Normalise(nn.BatchNorm1d):
    """Batch normalisation of the last axis."""

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return super().forward(x.flatten(0, -2)).view(x.shape)
        gain = self.weight / (self.running_var + self.eps).sqrt()
        return x * gain + (self.bias - gain * self.running_mean)


def shared(inputs: int, outputs: int) -> nn.Module:
    """One layer of a perceptron that every point goes through."""
    linear = nn.Linear(inputs, outputs, bias=False)
    return nn.Sequential(linear, Normalise(outputs), nn.ReLU(inplace=True))


class Placed(nn.Module):
    """A shared layer that also sees where each point is, as waves of several lengths."""

    def __init__(self, places: Tensor, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("places", places)
        self.register_buffer("waves", torch.randn(3, 16) * 4)
        self.features, self.place = nn.Linear(inputs, outputs, bias=False), nn.Linear(32, outputs)

    def forward(self, x: Tensor) -> Tensor:
        phases = self.places @ self.waves
        code = self.place(torch.cat([phases.sin(), phases.cos()], dim=1))
        return (self.features(x) + code).relu_()


class Groups(nn.Module):
    """Sampling and grouping: `count` centres, each with its `size` nearest points."""

    def __init__(self, places: Tensor, count: int, size: int) -> None:
        super().__init__()
        self.centres = farthest(places, count)
        members = torch.cdist(self.centres, places).topk(size, largest=False).indices
        local = places[members] - self.centres[:, None]
        self.register_buffer("members", members.flatten())
        self.register_buffer("local", local / local.std())  # count x size x 3


class SetAbstraction(nn.Module):
    """PointNet++'s layer: a small PointNet on each group, in the group's own coordinates."""

    def __init__(self, groups: Groups, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.groups, self.size = groups, groups.local.shape[1]
        # The first layer is a sum of two parts, so a point that is in many groups passes it once.
        self.features = nn.Sequential(nn.Linear(inputs, hidden, bias=False), Normalise(hidden))
        self.place, self.second = nn.Linear(3, hidden), nn.Linear(hidden, outputs, bias=False)
        self.after = nn.Sequential(Normalise(outputs), nn.ReLU(inplace=True))

    def forward(self, x: Tensor) -> Tensor:
        x = self.features(x).index_select(1, self.groups.members)
        x = self.second((x + self.place(self.groups.local.flatten(0, 1))).relu_())
        return self.after(_largest(x, self.size)[0])


class GlobalMax(nn.Module):
    """PointNet's last shared layer, and the maximum of each channel over all points.

    Its inputs include a point's coordinates and their squared length. Their weights are written as
    a centre and a reach for each channel, and start spread over the face: from random weights, the
    maxima all lie on the rim, and most of the training goes into moving them off it.
    """

    def __init__(self, places: Tensor, inputs: int, outputs: int, reach: float) -> None:
        super().__init__()
        self.register_buffer("places", places)
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / inputs**0.5)
        centres = places[torch.randperm(max(len(places), outputs))[:outputs] % len(places)]
        self.centres = nn.Parameter(centres.T.flatten().clone())  # flat, to be left to Adam
        self.sharpness = nn.Parameter(torch.full((outputs,), reach**-2).log())

    def forward(self, x: Tensor) -> Tensor:
        centres = self.centres.view(3, -1)
        squares = self.places.square().sum(dim=1, keepdim=True) + centres.square().sum(dim=0)
        bias = (2 * self.places @ centres - squares) * self.sharpness.exp()
        if not self.training:
            return (x @ self.weight + bias).amax(dim=1)
        # Only a channel's winner has a gradient, so only the winners are worked out with one.
        with torch.no_grad():
            found = [_largest((few @ self.weight).add_(bias), len(bias))[1] for few in x.split(1)]
            best = torch.cat(found)[:, 0]
        rows = best + len(bias) * torch.arange(len(x))[:, None]
        winners = x.flatten(0, 1).index_select(0, rows.flatten()).view(*best.shape, -1)
        return (winners * self.weight.T.contiguous()).sum(dim=2) + bias.gather(0, best)


class PointConvolution(nn.Module):
    """PointConv's layer, in its efficient form: the sum over a group comes before the last product.

    One perceptron gives the kernel's value at each member's place. Another turns the density of
    points there into a scale, so that the sum stands for an integral over the surface.
    """

    def __init__(self, places: Tensor, groups: Groups, inputs: int, kernels: int, outputs: int):
        super().__init__()
        self.groups, self.shape = groups, groups.local.shape[:2]
        gaps = torch.cdist(places, places)
        width = 1.5 * gaps.topk(2, largest=False).values[:, 1].mean()
        sparseness = (1 / (-0.5 * (gaps / width) ** 2).exp().sum(dim=1))[groups.members]
        sparseness = sparseness.view(*self.shape, 1)
        self.register_buffer("sparseness", sparseness / sparseness.amax(dim=1, keepdim=True))
        self.density = nn.Sequential(nn.Linear(1, 8), nn.ReLU(), nn.Linear(8, 1), nn.Sigmoid())
        self.kernel = nn.Sequential(shared(3, 4 * kernels), shared(4 * kernels, kernels))
        self.mix = shared(kernels * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        kernels = self.kernel(self.groups.local) * self.density(self.sparseness)
        members = x.index_select(1, self.groups.members).view(-1, *self.shape, x.shape[2])
        return self.mix((kernels.transpose(1, 2) @ members).flatten(2))


def _largest(x: Tensor, size: int) -> tuple[Tensor, Tensor | None]:
    """The maximum over each run of `size` points, and in training its place."""
    if torch.onnx.is_in_onnx_export():
        return x.view(-1, x.shape[1] // size, size, x.shape[2]).amax(dim=2), None
    # Pooling is several times faster than `max` on a CPU.
    pooled = functional.max_pool2d(
        x[:, :, None].permute(0, 3, 1, 2), (size, 1), return_indices=True
    )
    values, places = (each[..., 0].transpose(1, 2) for each in pooled)
    return values, places
