"""The `mrd` command."""

import os
import sys

import hydra

from mrd.runner import advice, launch


def main() -> None:
    launch.configure_logging()
    wants_traceback = os.environ.get("HYDRA_FULL_ERROR") == "1"
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra pass errors on to us
    # Hydra refuses a flag in the middle of the options.
    sys.argv[1:] = sorted(sys.argv[1:], key=lambda argument: argument not in ("-m", "--multirun"))
    try:
        hydra.main("pkg://mrd.conf", "config", version_base="1.3")(launch.job)()
    except advice.EXPECTED as error:
        if wants_traceback:
            raise
        sys.exit(f"mrd: {advice.explain(error, sys.argv[1:])}")
    except KeyboardInterrupt:
        print("mrd: interrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
