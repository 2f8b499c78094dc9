"""The `mrd-sample` command: draws images from a finished run of task=gan."""

import argparse
import sys
from pathlib import Path

from mrd._core.errors import UserError

MOST_IN_A_GRID = 4096


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder")
    parser.add_argument("--count", type=int, default=64, help=f"at most {MOST_IN_A_GRID}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", type=Path, default=Path("samples.png"), help="a .png, for the grid"
    )
    arguments = parser.parse_args()
    if not 1 <= arguments.count <= MOST_IN_A_GRID or not 0 <= arguments.seed < 2**63:
        parser.error(f"--count must be from 1 to {MOST_IN_A_GRID}, and --seed a natural number")
    if arguments.out.suffix.lower() != ".png":
        parser.error("--out must end in .png")

    from mrd.tasks.gan import sampling
    from mrd.training.compute import Compute, choose_device

    try:
        generator = sampling.load_generator(arguments.run.expanduser())
        compute = Compute(choose_device("auto"))
        compute.place(generator)
        images = sampling.draw(generator, arguments.count, arguments.seed, compute)
        print("Picture:", sampling.save_grid(images, arguments.out.expanduser()))
    except (UserError, OSError) as error:
        sys.exit(f"mrd-sample: {error}")
