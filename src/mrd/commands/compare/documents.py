"""Two collections of text, as a sentence encoder's vectors."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mrd._core.errors import UserError
from mrd.columns.table import Table
from mrd.commands.compare.pair import TEXT_SUFFIXES, Options, Pair, Source
from mrd.comparison import frames
from mrd.comparison.samples import Samples
from mrd.readers import document_files
from mrd.text import sentence_models, typical
from mrd.text.sentences import SentenceEncoder
from mrd.training.compute import choose_device


def read(paths: Sequence[Path], options: Options) -> Pair:
    tables, texts, empty = [], [], 0
    for path in paths:
        table, column = _read(path, options)
        cells = table.texts(column, "--text")
        if not (is_filled := (cells.str.strip() != "").to_numpy(bool)).any():
            raise UserError(f"{path} has no text.")
        tables.append(table._replace(frame=table.frame[is_filled]))
        texts.append(cells[is_filled].tolist())
        empty += int((~is_filled).sum())
    groups = frames.groups(tables, options.hints)
    name = options.encoder or sentence_models.DEFAULT
    encoder = SentenceEncoder(name, str(choose_device(options.device)))
    encoded = encoder.encode([*texts[0], *texts[1]], words=1, sets=False)

    sides = [side for side in (0, 1) for _ in texts[side]]
    words = typical.words_by_cluster([*texts[0], *texts[1]], encoded.bags, sides)
    notes = [f"The documents were compared by their vectors from {name}."]
    if not all(path.is_dir() or options.is_table(path) for path in paths):
        notes.append("Each line was taken for a document. For a table, give its --separator.")
    if empty:
        notes.append(f"Left out, as they are empty: {empty:,} of them.")
    return Pair(
        [
            Source(path, table.place, side.__getitem__)
            for path, table, side in zip(paths, tables, texts, strict=True)
        ],
        Samples((len(texts[0]), len(texts[1])), encoded.vectors.astype(float)),
        standardise=False,
        notes=notes,
        groups=groups,
        words=[words[0], words[1]],
    )


def _read(path: Path, options: Options) -> tuple[Table, str]:
    """The documents as a table, and the name of their column."""
    column = options.text or document_files.USUAL_COLUMN
    if options.group is not None and not options.is_table(path):
        raise UserError(f"--group names a column, and {path} is no table.")
    if path.is_dir():
        corpus = document_files.folder(path, str(path), TEXT_SUFFIXES, options.encoding)
        names = [row["file"] for row in corpus.rows or ()]
        return Table(path, pd.DataFrame({column: corpus.texts}, names), unit=""), column
    settings = options.encoding, options.separator, options.sheet, not options.no_header
    return document_files.documents(path, column, options.group, *settings)
