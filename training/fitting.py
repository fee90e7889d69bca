"""What the networks' training has in common."""

from collections.abc import Callable

import torch
from torch import nn
from tqdm import trange

from training.paths import WEIGHTS, WORK


def block(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def fit(
    name: str,
    network: nn.Module,
    loss: Callable[[int], torch.Tensor],
    steps: int,
    shape: tuple[int, ...],
) -> None:
    """Minimise `loss(step)`, resuming from a checkpoint, and write the network as ONNX."""
    network.to(memory_format=torch.channels_last)
    # Muon needs far fewer steps than Adam here, but suits only the inner weight matrices.
    inner = [p for p in network.parameters() if p.ndim > 1][1:-1]
    outer = [p for p in network.parameters() if all(p is not q for q in inner)]
    adam = torch.optim.AdamW(outer, weight_decay=0.0)
    momenta = [torch.zeros_like(p) for p in inner]
    checkpoint, first, mean = WORK / f"{name}.pt", 0, None
    if checkpoint.exists():
        first, weights, state, momenta = torch.load(checkpoint)
        network.load_state_dict(weights)
        adam.load_state_dict(state)
    for step in (bar := trange(first, steps, mininterval=20)):
        rate = min((step + 1) / 50, 1.0, (steps - step) / (0.7 * steps))
        adam.param_groups[0]["lr"] = 3e-3 * rate
        network.zero_grad()
        value = loss(step)
        value.backward()
        adam.step()
        for weight, momentum in zip(inner, momenta, strict=True):
            _muon_step(weight, momentum, 0.02 * rate)
        mean = value.item() if mean is None else 0.98 * mean + 0.02 * value.item()
        bar.set_postfix(loss=f"{mean:.3f}", refresh=False)
        if (step + 1) % 200 == 0 or step + 1 == steps:
            torch.save((step + 1, network.state_dict(), adam.state_dict(), momenta), checkpoint)
    export(name, network, shape)


def export(name: str, network: nn.Module, shape: tuple[int, ...]) -> None:
    torch.onnx.export(
        network.eval(),
        (torch.zeros(2, *shape),),
        WEIGHTS / f"{name}.onnx",
        input_names=["input"],
        output_names=["output"],
        dynamic_axes={"input": {0: "batch"}, "output": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


@torch.no_grad()
def _muon_step(weight: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """Step along the momentum made orthogonal by Newton-Schulz iterations (Jordan et al., 2024)."""
    momentum.lerp_(weight.grad, 0.1)
    update = weight.grad.lerp(momentum, 0.9).reshape(len(weight), -1)
    update /= update.norm() + 1e-9
    for _ in range(5):
        gram = update @ update.T
        update = 3.4445 * update + (-4.775 * gram + 2.0315 * gram @ gram) @ update
    weight.mul_(1 - 0.03 * rate).sub_(update.reshape(weight.shape), alpha=rate)
