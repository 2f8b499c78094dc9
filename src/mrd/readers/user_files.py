"""A user's file as bytes or text: unpacked, and within the size limit."""

import bz2
import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import webencodings

from mrd._core.errors import UserError
from mrd.store import files

LARGEST_FILE = 500 * 10**6
BROKEN_STREAM = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    members = [one for one in archive.infolist() if not one.is_dir()]
    members = [one for one in members if not files.is_hidden(PurePosixPath(one.filename))]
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
        raise UserError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {LARGEST_FILE / 1e6:,.0f} MB."
        )


def read_bytes(path: Path) -> bytes:
    require_small(path, path.stat().st_size)
    if (unpack := PACKED.get(path.suffix.lower())) is None:
        return path.read_bytes()
    try:
        with unpack(path) as file:
            content = file.read(LARGEST_FILE + 1)
    except (*BROKEN_STREAM, OSError, RuntimeError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} cannot be unpacked: {error}.") from error
    if len(content) > LARGEST_FILE:
        raise UserError(f"{path} unpacks to more than the limit of {LARGEST_FILE / 1e6:,.0f} MB.")
    return content


def read_text(path: Path, encoding: str) -> str:
    remedy = "Set dataset.encoding, for example to cp1252 or utf-16."
    try:
        # A byte-order mark outranks the named encoding, as it does in a browser.
        named = webencodings.Encoding(encoding, codecs.lookup(str(encoding)))
        text, _ = webencodings.decode(read_bytes(path), named, errors="strict")
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. {remedy}") from None
    except UnicodeError as error:
        raise UserError(f"{path} is not {encoding} text ({error}). {remedy}") from error
    if "\0" in text:
        raise UserError(
            f"{path} is not {encoding} text: it has NUL characters. Remove them if it is. {remedy}"
        )
    return text
