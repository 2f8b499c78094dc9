"""Speed and memory, as ratios to a peer measured in the same run. Run it on an idle machine."""

import argparse
from importlib import import_module

from mrd._core.errors import UserError
from mrd.runner.provenance import hardware

PARTS = ("pairs", "nearest", "exact", "losses", "scale", "gan", "batches")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    print("{processor}, {threads} threads".format(**hardware()))
    for part in parts:
        module = import_module(part)
        print(f"\n{part}: {module.__doc__}", flush=True)
        try:
            module.run()
        except UserError as error:
            print(f"Not run: {error}")
