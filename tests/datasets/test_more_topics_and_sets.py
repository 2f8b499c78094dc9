import io
import tarfile

import numpy as np
import pytest

from mrd.datasets import photographs, set_collections, short_texts
from mrd.datasets.generated_images import patches


def pack(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, f"w:{path.suffix[1:]}") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def test_short_texts_come_loose_or_from_an_archive(tmp_path):
    members = {
        "title_StackOverflow.txt": "C++\x85 or C?\nLINQ\n".encode(),
        "label_StackOverflow.txt": b"3\n18\n",
        "banking77-test.csv": b'text,category\r\n"Lost, or\nstolen?",card\r\n',
    }
    pack(tmp_path / "text/short-texts.tar.xz", members)
    (tmp_path / "text/10kgnad-test.csv").write_text("Web;'Grüße; \"so\"'\n", encoding="utf-8")
    assert short_texts.stackoverflow(tmp_path)[:2] == (("C++\x85 or C?", "LINQ"), ("3", "18"))
    assert short_texts.banking77(tmp_path)[:2] == (("Lost, or\nstolen?",), ("card",))
    assert short_texts.gnad(tmp_path)[:2] == (('Grüße; "so"',), ("Web",))
    (tmp_path / "text/banking77-test.csv").write_text("category,text\ncard,Lost\n")
    with pytest.raises(ValueError, match="first line"):
        short_texts.banking77(tmp_path)


def test_a_quarter_of_pacs_says_so(tmp_path):
    images = patches().source.pictures
    sizes = {"photo": 12, "sketch": 9}
    members = {f"pacs/{one}/{x.name}": x.content for one in sizes for x in images[: sizes[one]]}
    pack(tmp_path / "images/pacs-quarter.tar.gz", members)
    transfer = photographs.pacs(tmp_path, "photo", "sketch")
    assert (len(transfer.source.labels), len(transfer.target.labels)) == (12, 9)
    assert "a quarter of PACS" in transfer.materials[-1]


def test_a_collection_follows_from_its_draw(tmp_path):
    first, again, other = (set_collections.collection(tmp_path, "solids", k) for k in (0, 0, 1))
    assert all(map(np.array_equal, first.sets, again.sets))
    assert not np.array_equal(first.sets[0], other.sets[0])
    assert {x.shape for x in first.sets} == {(size, 3) for size in set_collections.SIZES}


def test_groups_of_rows_share_none_and_keep_their_label(tmp_path):
    lines = [f"{k},{k % 2},Queens,{'cash' if k % 2 else 'card'}" for k in range(500)]
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/taxis.csv").write_text(
        "\n".join(["row,odd,pickup_borough,payment", *lines])
    )
    found = set_collections.collection(tmp_path, "taxis", 0)
    rows = np.concatenate(found.sets)[:, 0]
    assert len(found.sets) == 40 and len(set(rows)) == len(rows)
    for points, label in zip(found.sets, found.labels, strict=True):
        assert set(points[:, 1]) == {label == "Queens, cash"}
