"""The error that the command line reports without a traceback."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb
from typing import Any


class UserError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class NotInstalled(ModuleNotFoundError):
    """One of our own requirements, which the light installation leaves out."""


def reason(error: BaseException) -> str:
    """In one line. The name of an unexpected error is part of what it says."""
    message = " ".join(str(error).split())
    is_plain = isinstance(error, ValueError | TypeError | OSError | ImportError)
    return message if is_plain and message else f"{type(error).__name__}: {message}"


@contextmanager
def as_user_error(context: str) -> Iterator[None]:
    """For a call into the library, whose complaints about arguments are the user's to act on."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise UserError(f"{context}: {error}") from error


@contextmanager
def optional_parts(user: str) -> Iterator[None]:
    """For the imports that the light installation lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        *_, (importer, _) = walk_tb(error.__traceback__)
        is_our_import = importer.f_globals.get("__name__", "").startswith("mrd.")
        if not is_our_import or str(error.name).startswith("mrd."):
            raise
        message = (
            f"{user} needs {error.name}, which is not installed. For everything, run "
            "`pip install .` in mrd's source folder, or install its git URL with no subdirectory."
        )
        raise NotInstalled(message, name=error.name) from error


def needs_package(module: str, package: str, purpose: str) -> Any:
    """Imports a peer's code, which mrd does not install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"{purpose} needs another package: pip install {package}") from error
