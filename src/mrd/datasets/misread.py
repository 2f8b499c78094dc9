"""Inputs that version 0.1.0 read otherwise. Its runs on any others still stand."""

from collections.abc import Mapping
from typing import Any

from mrd._core.paths import expanded
from mrd.datasets import deep_pixels, pictures, tables

FOLDERS = {
    "mrd.datasets.domains.folders": ("source", "target"),
    "mrd.datasets.image_sets.folder": ("path",),
}


def what(dataset: Mapping[str, Any]) -> str | None:
    """`dataset` is a run's settings of that group."""
    for key in FOLDERS.get(dataset["_target_"], ()):
        for picture in pictures.in_folder(expanded(str(dataset[key]))):
            with pictures.reading(picture) as file:
                if deep_pixels.read(file):
                    return "images of more than eight bits"
    if dataset["_target_"] == "mrd.datasets.own_documents.table" and dataset["label"] is not None:
        path, label = expanded(str(dataset["path"])), dataset["label"]
        table = tables.read(path, dataset["encoding"], dataset["separator"], [label])
        cells = [row.get(table.column(label, "dataset.label")) for row in table.rows]
        then = {str(cell).strip() for cell in cells if cell is not None}
        if len(then - {""}) != len({*table.labels(label)} - {""}):
            return "labels such as 1.0 or NaN"
    return None
