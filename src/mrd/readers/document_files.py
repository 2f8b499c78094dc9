"""A user's documents: a column of a table, or a folder of text files."""

import io
import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mrd._core.errors import UserError
from mrd._core.paths import expanded
from mrd.columns.table import Table
from mrd.readers import tables, user_files
from mrd.readers.corpus import Corpus
from mrd.store import files
from mrd.store.identity import revised

log = logging.getLogger(__name__)

USUAL_COLUMN = "text"


@revised(1)  # Totals and footers are left out, and a label's spellings are united.
def table(
    data: Path,
    path: str,
    text: str,
    label: str | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    header: bool = True,
) -> Corpus:
    found, text = documents(expanded(str(path)), text, label, encoding, separator, sheet, header)
    texts = found.texts(text, "dataset.text").tolist()
    return Corpus(texts, found.labels(label), Path(found.source), found.records())


def documents(
    path: Path,
    text: str,
    label: str | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    header: bool = True,
) -> tuple[Table, str]:
    """The file as a table, and the name of its column of documents."""
    if tables.has_lines(path, encoding, separator, [text, label]):
        lines = enumerate(io.StringIO(user_files.read_text(path, encoding), newline=None), 1)
        filled = {number: line.rstrip("\n") for number, line in lines if line.strip()}
        return Table(path, pd.Series(filled, name=str(text), dtype="string").to_frame()), text
    # Columns that are named by their numbers are no sign of a header.
    named = [name for name in (text, label) if not str(name).isdigit()]
    found = tables.read(path, encoding, separator, named, sheet, header)
    if found.may_lack_header and {*named} <= {USUAL_COLUMN, None}:
        log.warning("%s has no header, so its columns are numbered from 1.", path)
        found, header = tables.read(path, encoding, separator, (), sheet, header=False), False
    if not header and text == USUAL_COLUMN and not found.alike(text):
        text = max(found.names, key=lambda name: found.texts(name, "").str.len().sum())
        log.info("The documents are in column %s, unless dataset.text names another.", text)
    return found, text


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
