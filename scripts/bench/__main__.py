"""Speed and memory, as ratios to a peer measured in the same run. Run it on an idle machine."""

import argparse
from importlib import import_module

from mrd._core.errors import UserError
from mrd.runner.execute import hardware
from mrd.training.compute import Compute, choose_device

SPEED = ["pairs", "nearest", "exact", "large", "losses", "scale", "compare", "tables", "gan"]
SPEED += ["batches", "startup"]
# These measure how good an answer is, and some take hours, so they run only when named.
QUALITY = ["metric", "floor", "trust", "adaptation", "text", "summaries"]
PARTS = SPEED + QUALITY
ON_ANY_DEVICE = ("large", "losses")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--device", default="cpu", help=f"for {' and '.join(ON_ANY_DEVICE)}")
    arguments = parser.parse_args()
    try:
        device = choose_device(arguments.device)
    except ValueError as error:
        parser.error(str(error))
    known = PARTS if device.type == "cpu" else ON_ANY_DEVICE
    parts = arguments.parts or [part for part in SPEED if part in known]
    if unknown := set(parts) - set(known):
        parser.error(f"there is no part {unknown.pop()} on {device}, only {', '.join(known)}")
    print("{processor}, {threads} threads;".format(**hardware()), Compute(device).describe())
    for part in parts:
        module = import_module(part)
        print(f"\n{part}: {module.__doc__}", flush=True)
        try:
            module.run(*[device] * (part in ON_ANY_DEVICE))
        except UserError as error:
            print(f"Not run: {error}")
