"""Where vectors come from: spaCy, GloVe, a sentence encoder, or counting words."""

import logging
import re
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from gensim import downloader
from gensim.models import KeyedVectors

from mrd._core.errors import UserError
from mrd._core.options import TwoOrMore
from mrd.datasets.sources import SOURCES, unreadable
from mrd.readers import word_vectors
from mrd.readers.word_vectors import Vectors
from mrd.store import files
from mrd.text.sentence_models import as_folder

log = logging.getLogger(__name__)


class SentenceModel(NamedTuple):
    name: str
    source: Path | None  # its folder, if it is not on the Hugging Face Hub
    prompt: str | None
    revision: str | None


class TermCounts(NamedTuple):
    dimensions: int | None
    source: None = None


def spacy(data: Path) -> Vectors:
    path = data / SOURCES["spacy"].name
    if (wheel := SOURCES["spacy"].fetch(data)) != path:
        log.info("Converting %s to %s, once", wheel.name, path)
        try:
            convert_spacy(wheel, path)
        except zipfile.BadZipFile as error:
            raise unreadable(wheel, "a spaCy model's wheel", error) from error
    return Vectors(word_vectors.read(path), "spaCy en_core_web_lg 3.8.0", path)


def glove(data: Path, model: str) -> Vectors:
    path = data / "vectors" / model / f"{model}.gz"
    if not path.exists():
        try:
            # The downloader has no argument for its folder, and makes one that is private.
            with files.atomic(path) as new, tempfile.TemporaryDirectory(dir=new.parent) as folder:
                downloader.BASE_DIR = folder
                Path(downloader.load(model, return_path=True)).replace(new)
        except Exception as error:  # It raises a bare Exception.
            raise UserError(
                f"{path} is missing, and gensim could not download {model} ({error}).\n"
                "Check vectors.model, or use a file of your own: vectors=file vectors.path=FILE."
            ) from error
    return Vectors(word_vectors.read(path), model, path)


def sentence(
    data: Path, model: str, prompt: str | None = None, revision: str | None = None
) -> SentenceModel:
    prompt, revision = (None if text is None else str(text) for text in (prompt, revision))
    return SentenceModel(str(model), as_folder(str(model)), prompt, revision)


def terms(data: Path, dimensions: TwoOrMore | None) -> TermCounts:
    return TermCounts(dimensions)


def convert_spacy(wheel: Path, target: Path) -> None:
    """Keeps words of a–z. A word takes its lower-case form's vector, else its commonest form's."""
    from spacy.vocab import Vocab  # slow to import, and needed only once

    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as folder:
        names = [name for name in archive.namelist() if "/vocab/" in name]
        archive.extractall(folder, names)
        vocabulary = Vocab().from_disk(next(Path(folder).rglob("vocab")))
    # Rows are in order of frequency.
    forms = sorted(
        (row, vocabulary.strings[key]) for key, row in vocabulary.vectors.key2row.items()
    )
    rows: dict[str, int] = {}
    for row, form in forms:
        if re.fullmatch("[A-Za-z]+", form) and (form.islower() or form.lower() not in rows):
            rows[form.lower()] = row
    table = KeyedVectors(vocabulary.vectors.shape[1])
    table.add_vectors(list(rows), vocabulary.vectors.data[list(rows.values())])
    with files.atomic(target) as temporary:
        table.save_word2vec_format(str(temporary), binary=True)
