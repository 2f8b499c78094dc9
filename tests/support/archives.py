"""Small sources of our own making, in the layouts of the real ones."""

import io
import tarfile
import zipfile

from mrd.datasets import planted
from mrd.datasets.sources import SOURCES


def write_bbc(path, articles):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bbc/README.TXT", "Not an article.")
        archive.writestr("__MACOSX/bbc/tech/._001.txt", b"\x00\x05")
        for name, content in articles.items():
            archive.writestr(f"bbc/{name}", content)


def write_reuters(path, stories):
    sgml = "".join(
        f"<REUTERS NEWID='{number}'>\n"
        f"<TOPICS>{''.join(f'<D>{topic}</D>' for topic in topics)}</TOPICS>\n"
        f"<PLACES><D>usa</D></PLACES>\n<TEXT>&#2;\n<TITLE>{title}</TITLE>\n"
        + (f"<BODY>{body}&#3;</BODY>" if body else "")
        + "</TEXT>\n</REUTERS>\n"
        for number, (topics, title, body) in enumerate(stories)
    ).encode("latin-1")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo("reut2-000.sgm")
        member.size = len(sgml)
        archive.addfile(member, io.BytesIO(sgml))


def write_data_folder(data, extra_articles=None):
    """The planted corpus as BBCSport, with its vectors as the default ones."""
    corpus, words = planted.corpus(), planted.vectors()
    articles = {
        f"{label}/{number:03}.txt": f"The title\n\n{text}. The second sentence."
        for number, (text, label) in enumerate(zip(corpus.texts, corpus.labels, strict=True))
    }
    write_bbc(data / SOURCES["bbcsport"].name, articles | (extra_articles or {}))
    (data / "vectors").mkdir(exist_ok=True)
    words.table.save_word2vec_format(str(data / SOURCES["spacy"].name), binary=True)
    return words.table
