"""The exact solver against the search: a Gaussian kernel, 500 points in 10 dimensions."""

from functools import partial

import torch
from losses import step
from timing import medians, verdict

import mrd


def run(device="cpu"):
    torch.manual_seed(0)
    for shift in (0.5, 0):
        x, y = ((torch.randn(500, 10) + one).to(device).requires_grad_() for one in (0, shift))
        losses = [mrd.MRD(mrd.Gaussian(), solver) for solver in ("exact", "search")]
        exact, search = medians([partial(step, loss, x, y) for loss in losses], 2)
        solution = losses[0].solve(x.detach().double(), y.detach().double())
        gap = float(1 - solution.lower_bound / solution.value)
        label = f"means {shift} apart, proven to {gap:.0e}, {exact:.1f} s over {search:.2f} s"
        verdict(label, exact / search, at_most=20)
