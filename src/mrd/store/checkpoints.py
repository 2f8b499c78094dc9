"""Nested state in a safetensors file, which unlike a pickle cannot run code when it is opened.

The metadata holds `format`, and `state`: JSON in which {"tensor": name} stands for a stored tensor
and {"items": [[key, value], ...]} for a dictionary, whose keys may then be numbers.
"""

import dataclasses
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from mrd._core.errors import UserError
from mrd._core.inputs import WeightedSet
from mrd.distances.base import Distance
from mrd.kernels import Kernel
from mrd.store import files

log = logging.getLogger(__name__)

FORMAT = 1
MODEL = "model.safetensors"  # what a finished run keeps


class Damaged(UserError):
    """The file is cut short, or is not one of ours."""


def save(path: Path, state: dict[str, Any]) -> None:
    tensors: dict[str, Tensor] = {}

    def outline(value: Any, name: str) -> Any:
        if isinstance(value, Tensor):
            tensors[name] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
            return {"tensor": name}
        if isinstance(value, dict):
            return {"items": [[key, outline(item, f"{name}/{key}")] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            return [outline(item, f"{name}/{index}") for index, item in enumerate(value)]
        return value

    metadata = {"format": str(FORMAT), "state": json.dumps(outline(state, ""))}
    files.write_bytes(path, safetensors.torch.save(tensors, metadata))


def load(path: Path) -> dict[str, Any]:
    def fill(value: Any) -> Any:
        if isinstance(value, list):
            return [fill(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "tensor" in value:
            return file.get_tensor(value["tensor"]).clone()
        return {key: fill(item) for key, item in value["items"]}

    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            outline, version = json.loads(metadata["state"]), metadata["format"]
            if version == str(FORMAT):
                return fill(outline)
    except (SafetensorError, KeyError, ValueError) as error:
        raise Damaged(f"{path} is damaged, or was not written by mrd ({error!r}).") from error
    raise UserError(f"{path} has format {version}, and this release reads {FORMAT}. Upgrade mrd.")


def recover(path: Path) -> dict[str, Any] | None:
    """Loads state that can be made again, or gives None if its file is missing or damaged."""
    try:
        return load(path) if path.exists() else None
    except Damaged as error:
        log.warning("%s Making it again.", error)
        return None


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
    points, weights = (
        [np.asarray(member.points) for member in sets],
        [member.weights for member in sets],
    )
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
