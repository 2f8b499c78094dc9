"""The `mrd-predict` command: labels new images, or assigns new documents or sets to clusters."""

import argparse
import os
import sys
from pathlib import Path

from mrd._core.errors import UserError
from mrd.store import files, records
from mrd.store.records import Record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the folder of a run of task=adaptation or text")
    parser.add_argument(
        "input",
        type=Path,
        help="a folder of images or text files, one such file, a table, or an .npz of sets",
    )
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), help="a .csv file")
    parser.add_argument("--device", default="auto", help="or cpu, cuda, cuda:1")
    parser.add_argument(
        "--scale",
        nargs=2,
        type=float,
        metavar=("BLACK", "WHITE"),
        help="for images of more than eight bits; by default the run's",
    )
    clusters = parser.add_argument_group("for clusters, where they differ from the run's")
    clusters.add_argument("--text", help="the table's column of documents")
    clusters.add_argument("--set", help="the table's column that names each point's set")
    clusters.add_argument("--encoding", help="such as cp1252")
    clusters.add_argument("--separator", help="one character, or tab")
    clusters.add_argument("--sheet", help="of a workbook")
    clusters.add_argument("--decimal", help="the coordinates' mark: point or comma")
    clusters.add_argument("--vectors", help="the file of word vectors, or the encoder's folder")
    clusters.add_argument("--data", type=Path, help="the data folder: $MRD_DATA, else data/")
    arguments = parser.parse_args()
    out = arguments.out.expanduser()
    if out.suffix.lower() != ".csv" or out.is_dir():
        parser.error("--out must name a .csv file")
    if out.resolve() == arguments.input.expanduser().resolve():
        parser.error("--out must not be the input")

    from mrd.runner.launch import configure_logging

    configure_logging()
    try:
        record = records.read_finished(arguments.run.expanduser())
        (_assign if "words" in record.config["task"] else _label)(record, arguments, out)
    except (ValueError, OSError) as error:
        sys.exit(f"mrd-predict: {_in_our_options(error)}")
    print("Table:", out)


def _label(record: Record, arguments: argparse.Namespace, out: Path) -> None:
    from mrd.tasks.adaptation import predict

    predictions = predict(record.folder, arguments.input, arguments.device, arguments.scale)
    files.write_rows(out, [one._asdict() for one in predictions])


def _assign(record: Record, arguments: argparse.Namespace, out: Path) -> None:
    from mrd.tasks.text import cluster_files, model, new_items
    from mrd.training.compute import choose_device

    options = new_items.Options(*(getattr(arguments, name) for name in new_items.Options._fields))
    data = (arguments.data or Path(os.environ.get("MRD_DATA", "data"))).expanduser()
    cache = record.folder.resolve().parent.parent.parent / "cache"  # beside runs/<task>/<run>
    is_usable = (cache / "encodings").is_dir() and os.access(cache / "encodings", os.W_OK)
    device = str(choose_device(arguments.device))
    places = new_items.Places(data, cache if is_usable else None, arguments.vectors, device)
    items, clusters = model.assign(record, arguments.input.expanduser(), options, places)
    files.write_rows(out, cluster_files.assignments(items, clusters))
    if skipped := len(items.labels) - len(clusters):
        print(f"{skipped} of {len(items.labels)} items have nothing to read, and get no cluster.")


def _in_our_options(error: Exception) -> str:
    """The readers name the `mrd` command's settings."""
    message = str(error)
    for name in (
        ("set", "encoding", "separator", "sheet", "decimal", "scale")
        if isinstance(error, UserError)
        else ()
    ):
        message = message.replace(f"dataset.{name}", f"--{name}")
    return message
