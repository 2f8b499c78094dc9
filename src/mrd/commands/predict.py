"""The `mrd-predict` command: labels new images, or assigns new documents or sets to clusters."""

import argparse
import os
from pathlib import Path

from mrd._core import terminal
from mrd._core.errors import as_flag, as_setting, options_spelt
from mrd._core.options import expanded
from mrd.store import files, records
from mrd.store.destinations import Destination, inputs_of
from mrd.store.records import Record

# The readers' other options are settings of the run.
FLAGS = ("text", "set", "encoding", "separator", "sheet", "decimal", "scale", "quotes", "no_quotes")


def main() -> None:
    terminal.prepare()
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
    switch = argparse.BooleanOptionalAction
    clusters.add_argument("--quotes", action=switch, help='whether " encloses cells')
    clusters.add_argument("--sheet", help="of a workbook")
    clusters.add_argument("--decimal", help="the coordinates' mark: point or comma")
    clusters.add_argument("--vectors", help="the file of word vectors, or the encoder's folder")
    clusters.add_argument("--data", type=Path, help="the data folder: $MRD_DATA, else data/")
    arguments = parser.parse_args()
    out = expanded(arguments.out)
    if out.suffix.lower() != ".csv" or out.is_dir():
        parser.error("--out must name a .csv file")
    try:
        record = records.read_finished(expanded(arguments.run))
        read = [expanded(path) for path in (arguments.input, arguments.vectors) if path]
        destination = Destination(out, inputs_of(record.folder, *read))
        destination.check()
        with options_spelt(lambda name: (as_flag if name in FLAGS else as_setting)(name)):
            rows = (_assign if record.task == "TextClustering" else _label)(record, arguments)
        destination.write(files.as_csv(rows))
    except (ValueError, OSError) as error:
        terminal.fail(f"mrd-predict: {error}")
    terminal.show("Table:", out)


def _label(record: Record, arguments: argparse.Namespace) -> list[dict[str, object]]:
    from mrd.tasks.adaptation import predict

    predictions = predict(record.folder, arguments.input, arguments.device, arguments.scale)
    return [prediction._asdict() for prediction in predictions]


def _assign(record: Record, arguments: argparse.Namespace) -> list[dict[str, object]]:
    from mrd.tasks.clustering import cluster_files, model
    from mrd.training.compute import choose_device

    options = model.Options(*(getattr(arguments, name) for name in model.Options._fields))
    data = expanded(arguments.data or os.environ.get("MRD_DATA", "data"))
    cache = record.folder.resolve().parent.parent.parent / "cache"  # beside runs/<task>/<run>
    is_usable = (cache / "encodings").is_dir() and os.access(cache / "encodings", os.W_OK)
    device = str(choose_device(arguments.device))
    places = model.Places(data, cache if is_usable else None, arguments.vectors, device)
    items, clusters = model.assign(record, expanded(arguments.input), options, places)
    if skipped := len(items.labels) - len(clusters):
        print(f"{skipped} of {len(items.labels)} items have nothing to read, and get no cluster.")
    return cluster_files.assignments(items, clusters)
