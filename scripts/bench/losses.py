"""Forward and backward on float32 input, with a Gaussian kernel at the mean distance."""

from dataclasses import replace
from functools import partial

import ot
import torch
from geomloss import SamplesLoss
from timing import medians, verdict

import mrd

# Largest first: until it has freed a large block, malloc hands memory back after every call, which
# it does not do in a training run.
SHAPES = ((1024, 2), (128, 256), (128, 2), (32, 256))


def emd2(x, y):
    uniform = x.new_full((len(x),), 1 / len(x))
    return ot.emd2(uniform, uniform, ot.dist(x, y), numItermax=10**7, check_marginals=False)


def step(loss, x, y):
    value = loss(x, y)
    gradient, _ = torch.autograd.grad(value, (x, y))
    if not x.is_cpu:
        torch.cuda.synchronize(x.device)
    return value, gradient


def contests(width):
    """Our loss, its peer, and the least ratio of speeds that is our target."""
    kernel, geomloss = mrd.Gaussian(), partial(SamplesLoss, backend="tensorized")
    return {
        "simplified MRD against POT's emd2": (mrd.SimplifiedMRD(kernel), emd2, 1),
        "the same in float32": (mrd.SimplifiedMRD(kernel, precision="float32"), emd2, 1.5),
        "MMD in float32 against GeomLoss's": (
            mrd.MMD(mrd.Gaussian(width), precision="float32"),
            geomloss("gaussian", blur=width),
            1,
        ),
        "the search against GeomLoss's Sinkhorn": (mrd.MRD(kernel, "search"), geomloss(), 1),
    }


def errors(loss, x, y):
    if getattr(loss, "precision", None) != "float32":
        return ""
    exact = step(replace(loss, precision="float64"), x.double(), y.double())
    relative = (
        ((a - b).norm() / b.norm()).item() for a, b in zip(step(loss, x, y), exact, strict=True)
    )
    return " (the value errs by {:.0e}, the gradient by {:.0e})".format(*relative)


def run(device="cpu"):
    torch.manual_seed(0)
    for n, dim in SHAPES:
        x, y = ((torch.randn(n, dim) + shift).to(device).requires_grad_() for shift in (0, 0.5))
        width = float(torch.cdist(x, y).detach().mean())
        for name, (*losses, target) in contests(width).items():
            ours, peer = medians(
                [partial(step, loss, x, y) for loss in losses], 7 if n > 200 else 101
            )
            label = f"{n}×{dim}, {name}, {ours * 1e3:.2f} ms against {peer * 1e3:.2f} ms"
            verdict(label + errors(losses[0], x, y), peer / ours, at_least=target)
