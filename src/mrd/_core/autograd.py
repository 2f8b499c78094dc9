"""The bridge between our solvers and PyTorch's autograd, torch.func and torch.compile.

Under those transforms, and on a GPU, Python cannot branch on a tensor's values.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

Formula = Callable[..., Tensor]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _KnownGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, known: tuple[Any, ...], *inputs: Tensor) -> Tensor:
        value, ctx.gradients, ctx.factor, ctx.formula = known
        ctx.save_for_backward(*inputs)
        return value.clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if not torch.is_grad_enabled():
            upstream = upstream if ctx.factor is None else upstream * ctx.factor
            if upstream.numel() == 1:  # which broadcasts as it is
                return None, *(upstream * known for known in ctx.gradients)
            return None, *(along_batch(upstream, known) * known for known in ctx.gradients)
        # With create_graph=True, the gradient must itself be a function of the inputs.
        if ctx.formula is None:
            factor = 1.0 if ctx.factor is None else ctx.factor
            known = (along_batch(factor, known) * known for known in ctx.gradients)
            final = (first_order(gradient, *ctx.saved_tensors) for gradient in known)
            return None, *(along_batch(upstream, gradient) * gradient for gradient in final)
        inputs = [
            tensor.view_as(tensor) for tensor in ctx.saved_tensors
        ]  # apart, even if one is another
        wanted = [tensor for tensor in inputs if tensor.requires_grad]
        gradients = [
            *torch.autograd.grad(ctx.formula(*inputs), wanted, upstream, create_graph=True)
        ]
        return None, *(gradients.pop(0) if tensor.requires_grad else None for tensor in inputs)


def with_gradients(
    value: Tensor,
    inputs: tuple[Tensor, ...],
    gradients: tuple[Tensor, ...],
    factor: Tensor | float | None = None,
    formula: Formula | None = None,
) -> Tensor:
    """`value`, (batch,), whose derivative in each (batch, ...) input is factor · gradient.

    Higher derivatives come from formula(*inputs), the value in plain PyTorch, or else are refused.
    """
    return _KnownGradient.apply((value, gradients, factor, formula), *inputs)


def by_shortcut(shortcut: Formula, formula: Formula | None, *inputs: Tensor) -> Tensor:
    """shortcut(*inputs) with its own gradient, and with higher derivatives as above."""
    if not wants_gradient(*inputs):
        return shortcut(*inputs)
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    value = shortcut(*leaves)
    gradients = torch.autograd.grad(value.sum(), leaves, materialize_grads=True)
    return with_gradients(value.detach(), inputs, gradients, formula=formula)


def along_batch(numbers: Any, like: Tensor) -> Any:
    """A number, or one for each item of a batch, in a shape that multiplies `like`."""
    return numbers.reshape(-1, *[1] * (like.ndim - 1)) if isinstance(numbers, Tensor) else numbers


class _FirstOrder(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(gradient: Tensor, *inputs: Tensor) -> Tensor:
        return gradient.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> NoReturn:
        raise RuntimeError(
            "This distance has first derivatives only. Second derivatives exist for EnergyMRD, "
            "DebiasedMRD, MMD, Energy, and SimplifiedMRD with a penalty above 0."
        )

    jvp = backward


def first_order(gradient: Tensor, *inputs: Tensor) -> Tensor:
    """A gradient that raises if it is differentiated, where autograd would take it for a constant.

    Building its graph is allowed, since `torch.func.grad` always does.
    """
    return _FirstOrder.apply(gradient, *inputs)


def wants_gradient(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def root(value: Tensor, power: float = 2, floor: Tensor | float = 0.0) -> Tensor:
    """value^(1/power), with value and gradient 0 up to `floor`, as the slope at 0 is infinite."""
    negligible = value <= floor
    return value.masked_fill(negligible, 1.0).pow(1 / power).masked_fill(negligible, 0.0)


def is_eager(*tensors: Tensor) -> bool:
    """Whether PyTorch runs each operation as it comes, with reverse-mode autograd at most."""
    if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
        return False
    return all(unpack_dual(tensor).tangent is None for tensor in tensors)


def can_read(*tensors: Tensor) -> bool:
    """Whether Python can branch on their values, and need not wait for a device to do so."""
    return tensors[0].is_cpu and is_eager(*tensors)


def refused(bad: Tensor, message: str, tensor: Tensor, *, wait: bool = False) -> Tensor:
    """`tensor`, unless something is `bad`. That raises if it can be seen, and else gives NaN."""
    if not (is_eager() and (wait or bad.is_cpu)):
        return tensor + torch.zeros_like(bad, dtype=tensor.dtype).masked_fill(bad, torch.nan)
    if bad.any():
        raise ValueError(message)
    return tensor


def despite_autocast(function: Callable[..., Tensor], is_pure: bool, *inputs: Tensor) -> Tensor:
    """function(*inputs), in the inputs' own type. Autocast leaves float64 alone anyway.

    A caller's autocast may cover the backward pass too. So the gradient is found at once, if the
    function `is_pure`: it reaches tensors through `inputs` alone.
    """
    if inputs[0].dtype == torch.float64:
        return function(*inputs)
    with torch.autocast(inputs[0].device.type, enabled=False):
        if is_pure and is_eager(*inputs):
            return by_shortcut(function, function, *inputs)
        return function(*inputs)


def uncompiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`torch.compiler.disable`, without the seconds that importing the compiler takes."""
    disabled = None

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        nonlocal disabled
        if disabled is None and "torch._dynamo" in sys.modules:
            disabled = torch.compiler.disable(function)
        return (disabled or function)(*arguments, **options)

    return call


@uncompiled
def lifted(solve: Callable[..., tuple[Any, ...]], *inputs: Tensor) -> tuple[Any, ...]:
    """solve(*inputs), made fit for torch.func although it branches on values.

    Inputs and outputs share a leading batch axis. The first output, of shape (batch,), can be
    differentiated once, and the others are constants. Those may be given as functions, which
    only a transform has to call. `solve` must reach tensors through `inputs` alone.
    """
    if is_eager(*inputs):
        return solve(*inputs)
    deferred: list[bool] = []

    def at_once(*plain: Tensor) -> list[Tensor]:
        outputs = solve(*plain)
        deferred[:] = map(callable, outputs)
        return [output() if callable(output) else output for output in outputs]

    outputs = zip(_Lifted.apply(at_once, *inputs), deferred, strict=False)
    return tuple(output.detach if was_function else output for output, was_function in outputs)


class _Lifted(torch.autograd.Function):
    """Its outputs are those of `solve`, then the first one's gradient in each input."""

    @staticmethod
    def forward(solve: Callable[..., list[Tensor]], *inputs: Tensor) -> tuple[Tensor, ...]:
        if not all(tensor.isfinite().all() for tensor in inputs):
            raise ValueError("x or y contains NaN, infinity or weights that are not allowed")
        with torch.inference_mode(False), torch.enable_grad():
            leaves = [tensor.detach().clone().requires_grad_() for tensor in inputs]
            outputs = solve(*leaves)
            gradients = torch.autograd.grad(outputs[0].sum(), leaves, materialize_grads=True)
        return *(output.detach().clone() for output in outputs), *gradients

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.count, ctx.constants = len(inputs) - 1, len(output) - 1
        ctx.mark_non_differentiable(*output[1:])
        ctx.save_for_backward(*inputs[1:], *output[-ctx.count :])
        ctx.save_for_forward(*inputs[1:], *output[-ctx.count :])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(
            along_batch(upstream, gradient) * gradient for gradient in _Lifted.gradients(ctx)
        )

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor) -> tuple[Tensor | None, ...]:
        pairs = zip(_Lifted.gradients(ctx), tangents, strict=True)
        changes = [(gradient * tangent).flatten(1).sum(1) for gradient, tangent in pairs]
        return torch.stack(changes).sum(0), *[None] * ctx.constants

    @staticmethod
    def gradients(ctx: Any) -> list[Tensor]:
        saved = ctx.saved_tensors
        return [first_order(gradient, *saved[: ctx.count]) for gradient in saved[ctx.count :]]

    @staticmethod
    def vmap(
        info: Any, axes: tuple[int | None, ...], solve: Any, *inputs: Tensor
    ) -> tuple[tuple[Tensor, ...], int]:
        """The mapped axis joins the batch, so there is one solve."""
        stacks = (
            tensor.expand(info.batch_size, *tensor.shape)
            if axis is None
            else tensor.movedim(axis, 0)
            for tensor, axis in zip(inputs, axes[1:], strict=True)
        )
        outputs = _Lifted.apply(solve, *(stack.flatten(0, 1) for stack in stacks))
        return tuple(output.unflatten(0, (info.batch_size, -1)) for output in outputs), 0
