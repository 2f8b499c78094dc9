"""MRD from its definition, by CVXPY with Clarabel: slow, and independent of our solvers."""

import cvxpy
import numpy as np
import torch

from mrd.kernels import Kernel, Linear


def cvxpy_mrd(x: np.ndarray, y: np.ndarray, kernel: Kernel) -> float:
    """The MRD of two sets, with equal weights and summed residuals."""
    if not isinstance(kernel, Linear):
        x, y = np.split(_features(x, y, kernel), [len(x)])
    return float(np.sqrt((_residual(x, y) + _residual(y, x)) / 2))


def _features(x: np.ndarray, y: np.ndarray, kernel: Kernel) -> np.ndarray:
    values, vectors = np.linalg.eigh(
        kernel.joint_gram(torch.tensor(x)[None], torch.tensor(y)[None])[0].numpy()
    )
    return vectors * np.sqrt(values.clip(min=0))


def _residual(target: np.ndarray, source: np.ndarray) -> float:
    coefficients = cvxpy.Variable((len(target), len(source)))
    problem = cvxpy.Problem(
        cvxpy.Minimize(cvxpy.sum_squares(target - coefficients @ source)),
        [cvxpy.sigma_max(coefficients) <= 1],
    )
    return max(0.0, problem.solve(solver=cvxpy.CLARABEL))
