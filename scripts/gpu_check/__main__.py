"""Checks mrd on a GPU against the CPU, in under ten minutes and with no download."""

import argparse
import sys
from pathlib import Path

import isolation
import torch

from mrd.training.compute import Compute, choose_device

# The checks use the tests' distances and encoder, and the benchmarks' timers.
ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests/support"), str(ROOT / "scripts/bench")]


def main():
    parser = argparse.ArgumentParser(prog="make gpu-check", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the checks whose names hold one of these")
    parser.add_argument("--device", default="cuda", help="or cuda:1; cpu tries the checks alone")
    arguments = parser.parse_args()
    if arguments.device != "cpu" and choose_device("auto").type == "cpu":
        sys.exit(f"PyTorch {torch.__version__} sees no GPU, so nothing was checked.")
    try:
        device = choose_device(arguments.device)
    except ValueError as error:
        parser.error(str(error))

    import gpu_checks  # This takes a while, which a user without a GPU should not wait for.

    checks = {
        name: check
        for name, check in gpu_checks.on(str(device)).items()
        if not arguments.words or any(word in name for word in arguments.words)
    }
    if not checks:
        parser.error("no check's name holds any of those words")
    results = isolation.run(checks)
    print(f"\nPyTorch {torch.__version__} on {Compute(device).describe()}\n")
    print(isolation.table(results))
    sys.exit(any(result.state != isolation.PASSED for result in results))


if __name__ == "__main__":
    main()
