"""A run's input files as they were when it got its name, so that what is hashed is what is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mrd._core.errors import UserError
from mrd.store import files

_WATCHED: ContextVar["Snapshot | None"] = ContextVar("watched", default=None)


class Snapshot:
    def __init__(self) -> None:
        self._taken: dict[Path, tuple[str, bool, object]] = {}

    def add(self, path: Path, *, by_time: bool = True) -> str:
        """Returns the checksum. `by_time` also notices an edit that is later undone."""
        state = self._state(path := path.absolute(), by_time)
        return self._taken.setdefault(path, (files.checksum(path), by_time, state))[0]

    def paths(self) -> list[Path]:
        return [*self._taken]

    def checksum(self, path: Path) -> str:
        taken = self._taken.get(path.absolute())
        return taken[0] if taken else files.checksum(path)

    def changed(self) -> Path | None:
        states = self._taken.items()
        return next((path for path, (_, by, then) in states if self._state(path, by) != then), None)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Nothing is cached inside this block, and it does not end well, once a file changes."""
        token = _WATCHED.set(self)
        try:
            yield
            require_unchanged()
        finally:
            _WATCHED.reset(token)

    def _state(self, root: Path, by_time: bool) -> object:
        paths = [root / name for name in files.visible(root)] if root.is_dir() else [root]
        return [
            (path, files.checksum(path), by_time and path.stat().st_mtime_ns)
            for path in paths
            if path.exists()
        ]


def require_unchanged() -> None:
    if (snapshot := _WATCHED.get()) and (path := snapshot.changed()):
        raise UserError(f"{path} changed during the run, which was not recorded. Run it again.")
