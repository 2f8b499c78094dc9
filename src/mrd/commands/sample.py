"""The `mrd-sample` command: draws images from a finished run of task=gan."""

import argparse
from pathlib import Path

from mrd._core import terminal
from mrd._core.errors import UserError
from mrd._core.options import expanded

MOST_IN_A_GRID = 4096


def main() -> None:
    terminal.prepare()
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

    from mrd.store.destinations import Destination, inputs_of
    from mrd.tasks.gan import networks
    from mrd.training.compute import Compute, choose_device

    run, out = expanded(arguments.run), expanded(arguments.out)
    try:
        generator = networks.load_generator(run)
        compute = Compute(choose_device("auto"))
        compute.place(generator)
        grid = networks.grid_png(networks.draw(generator, arguments.count, arguments.seed, compute))
        Destination(out, inputs_of(run)).write(grid)
    except (UserError, OSError) as error:
        terminal.fail(f"mrd-sample: {error}")
    terminal.show("Picture:", out)
