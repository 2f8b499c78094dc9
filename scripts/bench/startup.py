"""Commands that have nothing to run, beside the time to import PyTorch."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import medians

SWEEP = "-m task=text budget=smoke distance=mmd task.words=range(6,39) seed=0,1,2"
COMMANDS = {
    "a finished run": "task=text budget=smoke distance=mmd",
    "a finished sweep of 99 jobs": SWEEP,
    "Table 3's dry run, of 144 jobs": "experiment=table3 dry_run=true",
}


def run():
    mrd = Path(sys.executable).with_name("mrd")
    lines = [[mrd, *options.split(), "wandb.mode=disabled"] for options in COMMANDS.values()]
    with TemporaryDirectory() as folder:
        # The warm-up makes the runs that the timed rounds find finished.
        call = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        calls = [partial(call, line) for line in [[sys.executable, "-c", "import torch"], *lines]]
        peer, *ours = medians(calls, 3)
    print(f"  import torch: {peer:.1f} s")
    for name, seconds in zip(COMMANDS, ours, strict=True):
        print(f"  {name}: {seconds:.1f} s, {seconds / peer:.2f}× that")
