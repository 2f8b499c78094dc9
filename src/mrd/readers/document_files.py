"""A user's documents: a column of a table, or a folder of text files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mrd._core.errors import UserError
from mrd._core.options import expanded
from mrd.readers.corpus import Corpus
from mrd.store import files
from mrd.store.identity import revised
from mrd.tables import reading, user_files
from mrd.tables.reading import USUAL_COLUMN
from mrd.tables.table import Table, TableOptions

log = logging.getLogger(__name__)


@revised(2)  # No row is left out for a word in it, and common spellings of a label stay apart.
def table(
    data: Path,
    path: str,
    text: str,
    label: str | None,
    encoding: str,
    separator: str | None,
    sheet: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
    missing: Sequence[str] | None = None,
) -> Corpus:
    options = TableOptions(encoding, separator, sheet, header, quotes, missing=missing)
    return read(expanded(str(path)), replace(options, text=text, label=label))


def read(path: Path, options: TableOptions) -> Corpus:
    table, text = with_documents(reading.read(path, options))
    texts = table.texts(text, "text").tolist()
    return Corpus(texts, table.labels(options.label), path, table.records())


def with_documents(table: Table) -> tuple[Table, str]:
    """The table, and the name of its column of documents. It may do without a header."""
    options, text = table.options, table.options.text or USUAL_COLUMN
    if table.may_lack_header and options.named <= {USUAL_COLUMN}:
        log.warning("%s has no header, so its columns are numbered from 1.", table.source)
        table = reading.read(Path(table.source), replace(options, header=False))
    if not table.options.header and text == USUAL_COLUMN and not table.alike(text):
        text = max(table.names, key=lambda name: table.texts(name).str.len().sum())
        log.info("The documents are in column %s, unless dataset.text names another.", text)
    return table, text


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
    while all(len(parts) > shared and parts[shared] == folders[0][shared] for parts in folders):
        shared += 1
    labels = ["".join(parts[shared : shared + 1]) for parts in folders]
    rows = [{"file": str(name), "label": label} for name, label in zip(names, labels, strict=True)]
    texts = [user_files.read_text(root / name, encoding) for name in names]
    return Corpus(texts, labels, root, rows)
