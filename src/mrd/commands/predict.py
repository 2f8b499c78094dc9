"""The `mrd-predict` command: labels new images with a finished run of task=adaptation."""

import argparse
import sys
from pathlib import Path

from mrd.store import files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder")
    parser.add_argument("input", type=Path, help="a folder of images at any depth, or one image")
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), help="a .csv file")
    parser.add_argument("--device", default="auto", help="or cpu, cuda, cuda:1")
    arguments = parser.parse_args()
    out = arguments.out.expanduser()
    if out.suffix.lower() != ".csv" or out.is_dir():
        parser.error("--out must name a .csv file")

    from mrd.runner.launch import configure_logging
    from mrd.tasks.adaptation import predict

    configure_logging()
    try:
        predictions = predict(arguments.run, arguments.input, arguments.device)
        files.write_rows(out, [one._asdict() for one in predictions])
    except (ValueError, OSError) as error:
        sys.exit(f"mrd-predict: {error}")
    print("Table:", out)
