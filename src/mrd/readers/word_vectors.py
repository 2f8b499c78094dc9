"""Reading word2vec and GloVe files, which may be compressed."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import open as open_compressed

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.store.cache import while_unchanged
from mrd.store.identity import revised


class Vectors(NamedTuple):
    table: KeyedVectors
    name: str
    source: Path | None = None


@revised(1)  # Scripts without spaces are split into the known words.
def file(data: Path, path: str, encoding: str) -> Vectors:
    source = expanded(str(path))
    return Vectors(read(source, encoding), source.name, source)


def read(path: Path, encoding: str = "utf-8-sig") -> KeyedVectors:
    """Binary word2vec, or text: word2vec with a header, GloVe without."""
    return _read(path.absolute(), encoding)


@while_unchanged
def _read(path: Path, encoding: str) -> KeyedVectors:
    try:
        if _is_binary(path):
            table = KeyedVectors.load_word2vec_format(str(path), binary=True, encoding=encoding)
        else:
            with open_compressed(str(path), encoding=encoding, newline=None) as lines:
                table = _parse(lines)
        if not np.isfinite(table.vectors).all():
            raise ValueError("it contains NaN or infinity")
    except (ValueError, EOFError, OSError, LookupError) as error:
        raise UserError(
            f"{path} cannot be read as word vectors: {str(error)[:200]}.\n"
            "A text file has a word and its numbers on each line, separated by spaces. A binary "
            "one is word2vec's. vectors.encoding sets the encoding."
        ) from error
    return table


def _is_binary(path: Path) -> bool:
    """gensim's downloads have no .bin in their names. Floats soon show a control character."""
    with open_compressed(str(path), "rb") as file:
        start = file.read(4096)
    has_floats = re.match(rb"(?s)\d+ \d+\n\S+ .*[\x00-\x08\x0e-\x1f]", start)
    is_text = re.match(rb"\d+ \d+\n\S+([ \t]+[-+.\deE]+)+\s", start)
    return ".bin" in map(str.lower, path.suffixes) or bool(has_floats and not is_text)


def _parse(lines: Iterable[str]) -> KeyedVectors:
    """gensim's own text reader fails on a blank line or a tab."""
    rows: dict[str, np.ndarray] = {}
    promised, dim, count = None, 0, 0
    for number, line in enumerate(lines, 1):
        fields = [field for field in line.rstrip().replace("\t", " ").split(" ") if field]
        if not fields:
            continue
        if not dim and len(fields) == 2 and all(map(str.isdecimal, fields)):
            promised, dim = map(int, fields)
            continue
        dim = dim or max(1, len(fields) - 1)
        # A few GloVe entries have spaces in them, so the numbers are counted from the end.
        word = " ".join(fields[:-dim])
        if not word or (len(fields) > dim + 1 and _is_number(fields[-dim - 1])):
            raise ValueError(f"line {number} has {len(fields) - 1} numbers in place of {dim}")
        try:
            rows.setdefault(word, np.array(fields[-dim:], dtype=np.float32))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        count += 1
    if not count or promised not in (None, count):
        raise ValueError(
            f"it has {count} words" + (f" and its header says {promised}" if promised else "")
        )
    table = KeyedVectors(dim)
    table.add_vectors(list(rows), list(rows.values()))
    return table


def _is_number(field: str) -> bool:
    return field.lstrip("-").replace(".", "", 1).isdecimal()
