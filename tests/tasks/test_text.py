import csv

import pytest
from archives import write_data_folder

LOSSES = ["mrd", "tightened", "simplified", "mmd", "sinkhorn", "wasserstein"]


@pytest.mark.parametrize(
    "choice",
    [
        *(f"distance={name}" for name in LOSSES),
        # Subspaces are comparable only at one size, well below the dimension.
        *(f"distance={name} task.words=6" for name in ("rsd", "geodesic")),
        *(
            f"distance=none task.method={name}"
            for name in ("kmeans", "spectral", "d2", "pd2", "lot")
        ),
    ],
)
def test_it_learns_the_planted_topics(learn, choice):
    record = learn("task=text budget=smoke", choice)
    assert record["metrics"]["ari"] > 0.5


def test_a_document_without_known_words_keeps_its_place(mrd_command, tmp_path):
    write_data_folder(tmp_path / "data", {"topic 1/000.txt": "Nothing\n\nknown here."})
    (record,) = mrd_command("task=text")
    assert (record["metrics"]["ari"], record["metrics"]["skipped_documents"]) == (1, 1)
    rows = list(csv.DictReader((record["folder"] / "clusters.csv").read_text().splitlines()))
    assert len(rows) == 76
    assert rows[25] == {"document": "25", "label": "topic 1", "cluster": ""}
