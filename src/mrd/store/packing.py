"""Arrays, text, sets and distances as `store.checkpoints` can hold them, with no pickle."""

import dataclasses
import json
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mrd._core.errors import UserError
from mrd._core.inputs import WeightedSet
from mrd.distances.base import Distance
from mrd.kernels import Kernel


def pack_array(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array))


def pack_plain(value: object) -> Tensor:
    """JSON in a tensor, since a file's header has room for only so much text."""
    return torch.frombuffer(bytearray(json.dumps(value).encode()), dtype=torch.uint8)


def unpack_plain(packed: Tensor) -> Any:
    return json.loads(packed.numpy().tobytes())


def pack_sets(sets: Sequence[WeightedSet]) -> dict[str, Tensor] | None:
    if not sets:
        return None
    points, weights = [np.asarray(one.points) for one in sets], [one.weights for one in sets]
    parts = {"points": np.concatenate(points), "weights": np.concatenate(weights)}
    parts["sizes"] = np.array([*map(len, points)])
    return {name: pack_array(part) for name, part in parts.items()}


def unpack_sets(packed: dict[str, Tensor] | None) -> list[WeightedSet]:
    if packed is None:
        return []
    ends = packed["sizes"].cumsum(0)[:-1].numpy()
    return [*map(WeightedSet, *(np.split(packed[k].numpy(), ends) for k in ("points", "weights")))]


def pack_distance(value: Any) -> Any:
    """A distance or a kernel as a config has it: its fields, with its class as `_target_`."""
    if isinstance(value, Distance | Kernel) and dataclasses.is_dataclass(value):
        kind = type(value)
        is_ours = kind.__module__.startswith("mrd.")
        target = f"{'mrd' if is_ours else kind.__module__}.{kind.__qualname__}"
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        return {"_target_": target} | {name: pack_distance(getattr(value, name)) for name in fields}
    if isinstance(value, list | tuple):
        return [*map(pack_distance, value)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Tensor | str | int | float | None):
        return value
    return {"_target_": None, "class": type(value).__name__}


def unpack_distance(settings: Any) -> Any:
    """Builds distances and kernels, and calls nothing else that a file may name."""
    if isinstance(settings, list):
        return tuple(map(unpack_distance, settings))
    if not isinstance(settings, dict):
        return settings
    name = settings.get("_target_")
    try:
        kind = resolve_name(str(name))
    except (ImportError, AttributeError, ValueError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, Distance | Kernel)):
        raise UserError(
            f"The model's {name or settings.get('class', 'distance')} cannot be built again: it "
            "is no dataclass of a distance or a kernel that can be imported here."
        )
    options = {key: value for key, value in settings.items() if key[0] != "_" and key != "inputs"}
    return kind(**{key: unpack_distance(value) for key, value in options.items()})
