"""A user's documents: a column of a table, or a folder of text files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from mrd._core.errors import UserError
from mrd._core.paths import expanded
from mrd.readers import tables, user_files
from mrd.readers.corpus import Corpus
from mrd.store import files

log = logging.getLogger(__name__)


def table(
    data: Path,
    path: str,
    text: str,
    label: str | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
) -> Corpus:
    source = expanded(str(path))
    read = tables.read(source, encoding, separator, (text, label), sheet)
    return Corpus(read.texts(text, "dataset.text"), read.labels(label), source, read.rows)


def folder(data: Path, path: str, suffixes: Sequence[str], encoding: str) -> Corpus:
    """A file's label is the folder that it is in, below any that all the files share."""
    root = expanded(str(path))
    if not root.is_dir():
        raise UserError(f"{root} is not a folder. For a table, use dataset=table.")
    listed = files.visible(root)
    wanted = [str(suffix).lower() for suffix in suffixes]
    names = [name for name in listed if name.suffix.lower() in wanted]
    if not names:
        raise UserError(
            f"{root} has no file with a suffix in dataset.suffixes={list(suffixes)}. Expected "
            "<name>.txt, or <class>/<name>.txt."
        )
    if others := sorted({*listed} - {*names}):
        message = "Left out %d files, such as %s, whose suffix is not among %s."
        log.warning(message, len(others), others[0], wanted)
    user_files.require_small(root, sum((root / name).stat().st_size for name in names))
    # Unpacking an archive often adds a folder around the classes.
    folders = [name.parts[:-1] for name in names]
    shared = 0
    while all(len(one) > shared and one[shared] == folders[0][shared] for one in folders):
        shared += 1
    labels = ["".join(one[shared : shared + 1]) for one in folders]
    rows = [{"file": str(name), "label": label} for name, label in zip(names, labels, strict=True)]
    texts = [user_files.read_text(root / name, encoding) for name in names]
    return Corpus(texts, labels, root, rows)
