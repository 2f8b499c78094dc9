"""The calling convention as checks, to run on any distance, your own included.

>>> import mrd.testing
>>> mrd.testing.check_distance(mrd.Energy(), skip=["compile"])

With pytest, each check can be a test of its own:

    @pytest.mark.parametrize("check", mrd.testing.CHECKS.values(), ids=mrd.testing.CHECKS)
    def test_my_distance(check):
        check(MyDistance())
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd import gradcheck, gradgradcheck

from mrd._core.inputs import WeightedSet
from mrd._core.options import check_choice
from mrd.distances.base import Distance
from mrd.pairs.matrix import pairwise

# Loose enough for a solver that stops at 1e-6, whose gradient is less accurate than its value.
_same_value = partial(torch.testing.assert_close, rtol=3e-6, atol=1e-9)
_same_gradient = partial(torch.testing.assert_close, rtol=1e-3, atol=1e-4)


def check_distance(distance: Distance, *, skip: Collection[str] = ()) -> None:
    """Runs `CHECKS`, and raises one AssertionError that names each failure.

    The sets have up to 6 points in 7 dimensions, in float64.

    Args:
        distance: any distance. Without a `measure_weighted`, it need only refuse weights.
        skip: the names of checks to leave out.
    """
    for name in skip:
        check_choice(name, "each of skip", CHECKS)
    failures = []
    for name, check in CHECKS.items():
        try:
            if name not in skip:
                check(distance)
        except Exception as error:  # whatever a distance raises is a finding
            failures.append(f"{name}: {check.__doc__}\n  {type(error).__name__}: {error}")
    if failures:
        raise AssertionError("\n".join([f"{distance!r} breaks the convention.", *failures]))


def _sets(*batch: int, n: int = 5, m: int = 4) -> tuple[Tensor, Tensor]:
    random = torch.Generator().manual_seed(n + len(batch))
    x, y = (torch.randn(*batch, size, 7, dtype=torch.float64, generator=random) for size in (n, m))
    return x.requires_grad_(), (0.8 * y + 0.5).requires_grad_()


def _agree(ours: Tensor, expected: Tensor, inputs: tuple[Tensor, ...]) -> None:
    _same_value(ours, expected)
    upstream = torch.arange(1, ours.numel() + 1, dtype=ours.dtype).view(ours.shape)
    _same_gradient(*(torch.autograd.grad(value, inputs, upstream) for value in (ours, expected)))


def _takes_weights(distance: Distance) -> bool:
    if distance._takes_weights:
        return True
    x, y = _sets()
    _raises(TypeError, "takes no weights", distance, WeightedSet(x, torch.ones(len(x))), y)
    return False


def _raises(kind: type[Exception], words: str, function: Callable[..., Any], *inputs: Any) -> None:
    try:
        function(*inputs)
    except kind as error:
        if words in str(error):
            return
        raise
    raise AssertionError(f"expected a {kind.__name__} that says {words!r}")


def _batches(distance: Distance) -> None:
    """Batch dimensions broadcast, and each pair has the value that it has alone."""
    x, y = _sets(2, 1)[0], _sets(2)[1]
    alone = torch.stack([torch.stack([distance(a, b) for b in y]) for a in x[:, 0]])
    _agree(distance(x, y), alone, (x, y))


def _order(distance: Distance) -> None:
    """The order of points does not matter, nor that of x and y if `symmetric` says so."""
    x, y = _sets()
    _agree(distance(x.roll(2, 0), y.flip(0)), distance(x, y), (x, y))
    if distance.symmetric:
        _agree(distance(y, x), distance(x, y), (x, y))


def _types(distance: Distance) -> None:
    """Arrays and lists are accepted, and the result has the inputs' floating type."""
    x, y = (points.detach().mul(4).round() for points in _sets())
    expected = distance(x, y)
    for dtype in (torch.bfloat16, torch.float32):
        torch.testing.assert_close(distance(x.to(dtype), y.to(dtype)), expected.to(dtype))
    _same_value(distance(x.float().numpy(), y.long().tolist()), expected)


def _bad_input(distance: Distance) -> None:
    """NaN and unequal dimensions raise errors that name the argument."""
    x, y = _sets()
    _raises(ValueError, "y contains NaN", distance, x, y * torch.nan)
    _raises(ValueError, "x and y must have the same dimension", distance, x, y[:, 1:])


def _ragged(distance: Distance) -> None:
    """Lists and nested tensors give one value a pair, and `pairwise` gives all pairs."""
    (a, b), (c, d) = _sets(), _sets(n=3, m=6)

    def alone() -> Tensor:
        return torch.stack([distance(a, b), distance(c, d)])

    _agree(distance([a, c], [b, d]), alone(), (a, b, c, d))
    nested = torch.nested.as_nested_tensor([a, c], layout=torch.jagged)
    _agree(distance(nested, [b, d]), alone(), (a, b, c, d))
    with torch.no_grad():
        _same_value(pairwise([a, c], distance, [b, d]).diagonal(), alone())


def _gradients(distance: Distance) -> None:
    """Gradients in the points pass gradcheck, and are finite where points coincide."""
    gradcheck(distance, _sets(2, n=3, m=2), fast_mode=True, check_batched_grad=True)
    x, y = _sets()
    for value in (distance(x, x), distance(x[[0, 0, 1]], torch.cat([x[:1], y]))):
        if not torch.autograd.grad(value, x)[0].isfinite().all():
            raise AssertionError("the gradient is not finite for sets that share points")


def _second_derivatives(distance: Distance) -> None:
    """Second derivatives pass gradgradcheck or, unless it is a `closed_form`, raise an error."""
    x, y = _sets(n=3, m=2)
    try:
        (slope,) = torch.autograd.grad(distance(x, y), x, create_graph=True)
        torch.autograd.grad(slope.square().sum() + (x * y.sum()).sum(), (x, y))
    except RuntimeError:
        if distance.closed_form:
            raise
    else:
        gradgradcheck(distance, (x, y), fast_mode=True)


def _weights(distance: Distance) -> None:
    """A whole weight repeats its point, and a weight of 0 removes it, whatever it holds."""
    if not _takes_weights(distance):
        return
    x, y = _sets(2)
    a, b = (
        torch.tensor([[0, 3, 1, 2, 0], [2, 1, 1, 1, 4]]),
        torch.tensor([[2, 1, 1, 4], [1, 0, 1, 0]]),
    )
    padded = [
        WeightedSet(points.where(counts[..., None] > 0, filling), counts)
        for points, counts, filling in ((x, a, torch.nan), (y, b, 1e30))
    ]
    repeated = (
        distance(x[k].repeat_interleave(a[k], 0), y[k].repeat_interleave(b[k], 0)) for k in (0, 1)
    )
    _agree(distance(*padded), torch.stack([*repeated]), (x, y))


def _weight_gradients(distance: Distance) -> None:
    """Gradients in the weights pass gradcheck."""
    if not _takes_weights(distance):
        return
    x, y = _sets(n=3, m=2)
    a, b = (x.new_tensor(weights).requires_grad_() for weights in ([0.3, 1.7, 0.9], [1.3, 0.65]))
    gradcheck(lambda a, b: distance(WeightedSet(x.detach(), a), WeightedSet(y.detach(), b)), (a, b))


def _func_grad(distance: Distance) -> None:
    """torch.func.grad gives the eager value and gradient."""
    x, y = _sets()
    gradients, value = torch.func.grad_and_value(distance, (0, 1))(x.detach(), y.detach())
    _same_value(value, expected := distance(x, y))
    _same_gradient(gradients, torch.autograd.grad(expected, (x, y)))


def _vmap(distance: Distance) -> None:
    """torch.vmap gives the eager values and gradients, inside or outside of torch.func.grad."""
    x, y = _sets(2)[0], _sets()[1]
    _agree(torch.vmap(distance, (1, None))(x.transpose(0, 1), y), distance(x, y), (x, y))
    each = torch.vmap(torch.func.grad(distance), (0, None))(x.detach(), y.detach())
    _same_gradient(each, torch.autograd.grad(distance(x, y).sum(), x)[0])


def _compile(distance: Distance, backend: str = "inductor") -> None:
    """torch.compile gives the eager value and gradient, in one graph for a `closed_form`."""
    x, y = _sets()
    torch.compiler.reset()  # or it stops compiling after a few distances

    def loss(x: Tensor, y: Tensor) -> Tensor:
        return distance(2 * x, y) + 1

    compiled = torch.compile(loss, backend=backend, fullgraph=distance.closed_form)
    _agree(compiled(x, y), loss(x, y), (x, y))


CHECKS: dict[str, Callable[..., None]] = {
    check.__name__.removeprefix("_"): check
    for check in (
        *(_batches, _order, _types, _bad_input, _ragged),
        *(_gradients, _second_derivatives, _weights, _weight_gradients),
        *(_func_grad, _vmap, _compile),
    )
}
"""Each check by name. It takes a distance, and raises if the distance fails it."""
