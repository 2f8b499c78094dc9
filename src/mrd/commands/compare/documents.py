"""Two collections of text, as a sentence encoder's vectors."""

import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mrd._core.errors import UserError
from mrd.commands.compare import tabular
from mrd.commands.compare.pair import TEXT_SUFFIXES, Options, Pair, Sample
from mrd.readers import document_files, user_files
from mrd.text import sentence_models, words
from mrd.text.sentences import SentenceEncoder
from mrd.training.compute import choose_device

Document = tuple[str, str, str]  # its place, its text and its group


def read(paths: Sequence[Path], options: Options) -> Pair:
    found = [_read(path, options) for path in paths]
    both = [[one for one in side if one[1].strip()] for side in found]
    for path, side in zip(paths, both, strict=True):
        if not side:
            raise UserError(f"{path} has no text.")
    places, texts, groups = zip(*(zip(*side, strict=True) for side in both), strict=True)
    name = options.encoder or sentence_models.DEFAULT
    encoder = SentenceEncoder(name, str(choose_device(options.device)))
    encoded = encoder.encode([*texts[0], *texts[1]], words=1, sets=False)

    bags, everywhere = encoded.bags, Counter(word for bag in encoded.bags for word in bag)
    sides = bags[: len(texts[0])], bags[len(texts[0]) :]
    notes = [f"The documents were compared by their vectors from {name}."]
    if not all(path.is_dir() or options.is_table(path) for path in paths):
        notes.append("Each line was taken for a document. For a table, give its --separator.")
    if empty := sum(map(len, found)) - len(bags):
        notes.append(f"Left out, as they are empty: {empty:,} of them.")
    return Pair(
        [*map(Sample, paths, places, (side.__getitem__ for side in texts))],
        encoded.vectors,
        standardise=False,
        notes=notes,
        groups=None if options.group is None else (groups[0], groups[1]),
        words=[words.typical_words(side, everywhere, len(bags)) for side in sides],
    )


def _read(path: Path, options: Options) -> Sequence[Document]:
    if options.is_table(path):
        table = tabular.read_table(path, options)
        texts = table.texts(options.text, "--text")
        places = map(table.place, range(len(texts)))
        groups = tabular.groups(table, options) or [""] * len(texts)
        return [*zip(places, texts, groups, strict=True)]
    if options.group is not None:
        raise UserError(f"--group names a column, and {path} is no table.")
    if path.is_dir():
        corpus = document_files.folder(path, str(path), TEXT_SUFFIXES, options.encoding)
        names = (str(row["file"]) for row in corpus.rows or ())
        return [(name, text, "") for name, text in zip(names, corpus.texts, strict=True)]
    lines = io.StringIO(user_files.read_text(path, options.encoding), newline=None)
    return [(f"line {number}", line, "") for number, line in enumerate(lines, 1) if line.strip()]
