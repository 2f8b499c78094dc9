"""A run's name: a hash of the settings that affect its result and of the user's input files."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from mrd._core.errors import UserError
from mrd.store import files

# A setting called `path` names a user's file or folder. This setting lists any others that do.
INPUTS = "inputs"


def run_folder(outputs: Path, config: dict[str, Any]) -> Path:
    content = json.dumps(_canonical(config, ""), sort_keys=True)
    digest = hashlib.sha256(content.encode()).hexdigest()[:12]
    task, dataset, distance = (
        _plain(config["names"][key]) for key in ("task", "dataset", "distance")
    )
    return outputs / "runs" / task / f"{dataset}-{distance}-seed{config['seed']}-{digest}"


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _canonical(value: Any, key: str, is_input: bool = False) -> Any:
    """A user's file or folder stands for its content, and 1 is the same as 1.0."""
    if isinstance(value, dict):
        inputs = ["path", *value.get(INPUTS, [])]
        return {
            name: _canonical(item, f"{key}.{name}", name in inputs) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_canonical(item, key, is_input) for item in value]
    if is_input and value is not None:
        path = Path(str(value)).expanduser()
        if not path.exists():
            setting = key.removeprefix(".").replace("task.vectors", "vectors")
            raise UserError(f"There is nothing at {path.absolute()}. Check {setting}.")
        return files.checksum(path)
    return int(value) if isinstance(value, float) and value.is_integer() else value
