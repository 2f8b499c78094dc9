"""How far Gaussian noise can move MRD (Qiao and Fan 2025, section 4).

In each bound every coordinate of both sets gets independent noise of standard deviation `sigma`,
and a larger `t` trades a looser bound for a higher probability. The distance is the exact MRD with
equal weights and summed residuals.
"""

import math
from typing import NamedTuple

from torch import Tensor

from mrd._core.geometry import euclidean
from mrd._core.inputs import Points, as_pair
from mrd._core.options import check_positive


class NoiseBound(NamedTuple):
    change: Tensor  # has the sets' batch shape
    probability: float  # that the change is no larger; 0 where t is too small to promise anything


def linear_noise_bound(x: Points, y: Points, *, sigma: float, t: float) -> NoiseBound:
    """Theorem 4.1, for linear MRD: 2σ·ξ(dim · max(n, m)), with probability 1 − e⁻ᵗ.

    ξ(k) = sqrt(k + 2·sqrt(kt) + 2t). Only the sets' shapes matter.
    """
    x, y, shape, dtype = as_pair(x, y)
    length = _noise_length(x.shape[2] * max(x.shape[1], y.shape[1]), sigma, t)
    return NoiseBound(x.new_full(shape, 2 * length, dtype=dtype), _probability(1, t))


def kernel_entry_noise_bound(
    x: Points, y: Points, *, sigma: float, t: float, bandwidth: float
) -> NoiseBound:
    """Lemma 4.2, for any entry of the Gaussian kernel matrix between x and y.

    It is ((σξ(dim) + D/√2)² − D²/2) / bandwidth², where D is the largest distance from x to y, with
    probability 1 − nm·e⁻ᵗ.
    """
    x, y, shape, dtype = as_pair(x, y)
    change = _entry_change(x, y, sigma, t, bandwidth)
    return NoiseBound(change.reshape(shape).to(dtype), _probability(x.shape[1] * y.shape[1], t))


def kernel_noise_bound(
    x: Points, y: Points, *, sigma: float, t: float, bandwidth: float
) -> NoiseBound:
    """Theorem 4.3, for MRD with a Gaussian kernel: 2·sqrt(εnm), with probability 1 − (n + m)²e⁻ᵗ.

    ε is the largest of Lemma 4.2's bounds within x, within y and between them.
    """
    x, y, shape, dtype = as_pair(x, y)
    n, m = x.shape[1], y.shape[1]
    xx, xy, yy = (_entry_change(a, b, sigma, t, bandwidth) for a, b in ((x, x), (x, y), (y, y)))
    change = 2 * (xx.maximum(xy).maximum(yy) * n * m).sqrt()
    return NoiseBound(change.reshape(shape).to(dtype), _probability((n + m) ** 2, t))


def _noise_length(entries: int, sigma: float, t: float) -> float:
    """Laurent and Massart's bound on the length of a vector of noise."""
    check_positive(sigma, "sigma", or_zero=True)
    check_positive(t, "t")
    return sigma * math.sqrt(entries + 2 * math.sqrt(entries * t) + 2 * t)


def _entry_change(a: Tensor, b: Tensor, sigma: float, t: float, bandwidth: float) -> Tensor:
    check_positive(bandwidth, "bandwidth")
    length = _noise_length(a.shape[2], sigma, t)
    return length * (length + math.sqrt(2) * euclidean(a, b).amax((1, 2))) / bandwidth**2


def _probability(events: int, t: float) -> float:
    return max(0.0, 1 - events * math.exp(-t))
