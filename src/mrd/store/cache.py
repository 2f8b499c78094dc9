"""The one cache: outputs/cache/<kind>/<name>, where the name is a hash of all that went in."""

import dataclasses
import hashlib
import io
import marshal
import pickle
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
import torch

from mrd.store import checkpoints, files, identity, snapshot, user_code

Content = TypeVar("Content")

_NOT_BEFORE = ContextVar("not_before", default=0.0)


@contextmanager
def only_since(time: float) -> Iterator[None]:
    """Inside this block, an entry that was written before that time is made again."""
    token = _NOT_BEFORE.set(time)
    try:
        yield
    finally:
        _NOT_BEFORE.reset(token)


def _is_usable(path: Path) -> bool:
    return path.exists() and path.stat().st_mtime >= _NOT_BEFORE.get()


def place(cache: Path, kind: str, *recipe: str | bytes | np.ndarray | tuple[object, ...]) -> Path:
    """An entry's path, without its suffix. A tuple must hold plain values, which repr shows."""
    digest = hashlib.sha256()
    for part in recipe:
        if isinstance(part, str | tuple):
            part = str(part).encode()
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return cache / kind / digest.hexdigest()[:24]


def tensors(entry: Path, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Jobs that need the same entry wait for the first to make it."""
    with files.exclusive(path := entry.with_suffix(".safetensors")):
        if not _is_usable(path) or (state := checkpoints.recover(path)) is None:
            state = make()
            snapshot.require_unchanged()
            checkpoints.save(path, state)
    return state


def array(
    entry: Path, shape: tuple[int, ...], blocks: Iterable[np.ndarray], dtype: str = "uint8"
) -> np.ndarray:
    """A read-only array mapped from disk. `blocks` is not started if the entry is there.

    The system refuses a map that may be written to, even privately, if it is larger than memory.
    """
    with files.exclusive(path := entry.with_suffix(f".{dtype}")):
        size = np.prod(shape) * np.dtype(dtype).itemsize
        if not _is_usable(path) or path.stat().st_size != size:
            with files.atomic(path) as temporary, temporary.open("wb") as file:
                file.writelines(block.tobytes() for block in blocks)
                snapshot.require_unchanged()
    return np.memmap(path, dtype, "r", shape=shape)


def as_tensor(mapped: np.ndarray) -> torch.Tensor:
    """A tensor that shares the array's memory. It is read-only, which PyTorch cannot enforce."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        return torch.from_numpy(mapped)


def while_unchanged(read: Callable[..., Content]) -> Callable[..., Content]:
    """Keeps in memory what `read(path, ...)` gave last, until the file's content changes."""

    @lru_cache(maxsize=1)
    def remembered(checksum: str, path: Path, *options: object) -> Content:
        content = read(path, *options)
        snapshot.require_unchanged()
        return content

    return wraps(read)(lambda path, *options: remembered(files.checksum(path), path, *options))


def describe(value: object) -> bytes:
    """A digest of all that an object's results depend on: its settings, tensors and code."""
    describer = _Describer(content := io.BytesIO())
    describer.fast = True  # Otherwise equal strings are written differently if they are one object.
    try:
        describer.dump(value)
    except Exception:  # Pickle has no common base for its errors.
        return uuid.uuid4().bytes  # What cannot be told apart is never reused.
    return hashlib.sha256(content.getvalue()).digest()


class _Describer(pickle.Pickler):
    """Pickle reaches every part of an object. Its output is only hashed, and never loaded."""

    def persistent_id(self, value: Any) -> object:
        """A description to write in the value's place, or None to leave the value to pickle."""
        if type(value) in (int, float):  # 1 and 1.0 are one setting, as in a run's identity.
            return f"the number {identity.canonical(value)}"
        if isinstance(value, torch.Tensor):  # Its own pickle holds its address.
            dense = value.detach().cpu().to_dense().flatten().contiguous().view(torch.uint8)
            return [value.dtype, [*value.shape], dense.numpy()]
        if dataclasses.is_dataclass(value) and identity.is_ours(type(value).__module__):
            return [identity.canonical(value), [*_revisions(value)]]
        if not isinstance(value, type | FunctionType):
            return None
        if identity.is_ours(value.__module__):
            return [value.__qualname__, identity.revision_of(value)]
        code = user_code.fingerprint(value.__module__)
        if code is None and value.__module__ == "__main__":
            raise pickle.PicklingError("An edit to code that has no file cannot be noticed.")
        parts: list[object] = [
            value.__module__,
            value.__qualname__,
            code,
            identity.revision_of(value),
        ]
        if isinstance(value, FunctionType):  # Two lambdas share a name.
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            parts += [marshal.dumps(value.__code__, 2), value.__defaults__, cells]
        return parts


def _revisions(value: object) -> Iterator[int]:
    """The revision of one of our objects and of each that it holds, such as its kernel."""
    if dataclasses.is_dataclass(value):
        yield identity.revision_of(type(value))
        for held in vars(value).values():
            yield from _revisions(held)
