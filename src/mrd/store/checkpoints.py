"""Nested state in a safetensors file, which unlike a pickle cannot run code when it is opened.

The metadata holds `format`, and `state`: JSON in which {"tensor": name} stands for a stored tensor
and {"items": [[key, value], ...]} for a dictionary, whose keys may then be numbers.
"""

import json
import logging
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from mrd._core.errors import UserError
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
