"""The exact solver against CVXPY with Clarabel, on two Gaussian clouds in the plane."""

import time
from functools import partial

import numpy as np
from timing import medians, verdict

import mrd
from mrd.tasks.solvers import cvxpy_mrd


def run():
    random = np.random.default_rng(0)
    for kernel, n, target in ((mrd.Linear(), 50, 500), (mrd.Gaussian(1.0), 30, 50)):
        x, y = random.normal(size=(n, 2)), random.normal(size=(n, 2)) + 1
        start = time.perf_counter()
        optimum = cvxpy_mrd(x, y, kernel)
        theirs = time.perf_counter() - start
        (ours,) = medians([partial(mrd.MRD(kernel, reduction="sum"), x, y)], 11)
        error = abs(float(mrd.MRD(kernel, reduction="sum")(x, y)) / optimum - 1)
        label = f"{kernel}, {n} points, CVXPY {theirs:.1f} s over ours {ours * 1e3:.0f} ms"
        verdict(f"{label} (values {error:.0e} apart)", theirs / ours, at_least=target)
