"""A user's file as bytes or text: unpacked, and within the size limit."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import webencodings

from mrd._core.errors import OptionError, UserError
from mrd.store import files

LARGEST_FILE = 10**9
BROKEN_STREAM = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    members = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in members if not files.is_hidden(PurePosixPath(member.filename))]
    if len(members) != 1:
        raise UserError(f"{path} has {len(members)} files. Unpack it, and name one of them.")
    return archive.open(members[0])


PACKED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def suffix(path: Path) -> str:
    """The file's suffix in lower case, ignoring that of its compression: .csv for a.CSV.gz."""
    return (path.with_suffix("") if path.suffix.lower() in PACKED else path).suffix.lower()


def require_small(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise UserError(f"{path} holds more than the limit, {LARGEST_FILE / 1e6:,.0f} MB unpacked.")


def read_bytes(path: Path) -> bytes:
    require_small(path, path.stat().st_size)
    if (unpack := PACKED.get(path.suffix.lower())) is None:
        return path.read_bytes()
    try:
        with unpack(path) as file:  # It is measured first, so that a bomb takes no memory.
            for count, _ in enumerate(iter(partial(file.read, 10**4), b"")):
                require_small(path, count * 10**4)
        with unpack(path) as file:
            return file.read()
    except (*BROKEN_STREAM, OSError, RuntimeError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be unpacked: {error}.") from error


def read_text(path: Path, encoding: str) -> str:
    remedy = "Set {encoding}, for example to cp1252 or utf-16."
    try:
        # A byte-order mark outranks the named encoding, as it does in a browser.
        named = webencodings.Encoding(encoding, codecs.lookup(str(encoding)))
        text, _ = webencodings.decode(read_bytes(path), named, errors="strict")
    except LookupError:
        raise OptionError(f"There is no encoding {encoding!r}.", remedy) from None
    except UnicodeError as error:
        raise OptionError(f"{path} is not {encoding} text ({error}).", remedy) from error
    if "\0" in text:
        raise OptionError(f"{path} has NUL characters. Remove them, if it is {encoding}.", remedy)
    return text
