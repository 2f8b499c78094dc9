"""Noticing that a user has edited their own distance, task or reader.

The rule errs towards running again. The code is the part's whole module or package, with every
module or package that it imports and that pip has not installed. Comments and layout may change
freely, except in an installed package.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from mrd.store import files
from mrd.store.identity import is_ours


def fingerprint(module: str) -> str | None:
    """A hash of a module's code, or None if it has no file, as in a notebook."""
    if not (sources := sources_of(module)):
        return None
    return hashlib.sha256(ascii(sorted(sources.values())).encode()).hexdigest()[:12]


def sources_of(module: str) -> dict[Path, str]:
    """The files behind a module, each with its checksum or its bare code. Nothing is imported.

    Only the first part of a dotted name counts, so a `_target_` serves as well.
    """
    package = module.partition(".")[0]
    if loaded := sys.modules.get(package):
        return _as_loaded(loaded)
    return _sources(_files_of(package, installed=True))


@cache
def _as_loaded(package: ModuleType) -> dict[Path, str]:
    """Read once, since a process goes on with the code that it has loaded."""
    script = [Path(file)] if (file := getattr(package, "__file__", None)) else []
    return _sources(script + _files_of(package.__name__, installed=True))


def _sources(waiting: list[Path]) -> dict[Path, str]:
    sources = {}
    while waiting:
        path = waiting.pop()
        if path in sources or not path.is_file():  # Editors leave links to nowhere.
            continue
        sources[path] = files.checksum(path)
        if _is_installed(path):  # It may be part of a library that would take minutes to parse.
            continue
        with suppress(SyntaxError, ValueError):  # It may be compiled, or an unfinished script.
            sources[path] = ast.unparse(tree := ast.parse(path.read_bytes()))
            waiting += [file for name in _imports(tree) for file in _files_of(name)]
    return sources


def _imports(tree: ast.Module) -> Iterator[str]:
    """The absolute imports. A relative one stays within its package, which counts whole."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _files_of(module: str, *, installed: bool = False) -> list[Path]:
    """Every Python file of the module's outermost package. One from pip counts if `installed`."""
    package = module.partition(".")[0]
    if is_ours(package) or package in sys.stdlib_module_names:
        return []
    places: list[str] = []
    with suppress(ValueError):  # The script that is running has no specification.
        if spec := find_spec(package):
            places = [*(spec.submodule_search_locations or filter(None, [spec.origin]))]
    return [
        file
        for place in map(Path, places)
        if installed or not _is_installed(place)
        for file in (place.rglob("*.py") if place.is_dir() else [place])
    ]
