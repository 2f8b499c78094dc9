"""Noticing that a user has edited their own distance, task or reader.

The rule errs towards running again. The code is the part's whole module or package, with every
module or package that it imports and that pip has not installed. Only comments and layout may
change freely.
"""

import ast
import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from mrd.store.identity import is_ours


def fingerprint(code: object) -> str | None:
    """None if the code has no file, as in a notebook."""
    if not (sources := sources_of(code)):
        return None
    return hashlib.sha256(ascii(sorted(sources.values())).encode()).hexdigest()[:12]


def sources_of(code: object) -> dict[Path, str]:
    """The files behind a class or a function, each with its text in a standard layout."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    return _sources(module) if module and getattr(module, "__file__", None) else {}


@cache
def _sources(module: ModuleType) -> dict[Path, str]:
    """Read once, since a process goes on with the code that it has loaded."""
    own = Path(str(module.__file__))
    sources, waiting = {}, [own, *_files_of(module.__name__)]
    while waiting:
        if (path := waiting.pop()) in sources:
            continue
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):  # It is compiled, or it is a script that is unfinished.
            sources[path] = hashlib.sha256(path.read_bytes()).hexdigest()
            continue
        except OSError:  # It is a link to nowhere, as editors leave, or lies in an archive.
            continue
        sources[path] = ast.unparse(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                waiting += [file for alias in node.names for file in _files_of(alias.name)]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                waiting += _files_of(node.module)
    return sources


def _files_of(module: str) -> list[Path]:
    """Every Python file of the module's outermost package, unless that is a library."""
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
        if {"site-packages", "dist-packages"}.isdisjoint(place.parts)
        for file in (place.rglob("*.py") if place.is_dir() else [place])
    ]
