"""Running `mrd` in a process of its own, which can be killed or denied disk space."""

import multiprocessing
import os
import resource
import signal
import sys
from itertools import count

# A fork server imports torch once for all the processes.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["mrd.runner.execute", "mrd.tasks.gan", "mrd.tasks.clustering"])


def start(folder, *arguments, signal_at=None, largest_file=None):
    """`signal_at` is (signal, n): it comes at the nth file operation on a run or the cache."""
    process = CONTEXT.Process(target=_main, args=(folder, arguments, signal_at, largest_file))
    process.start()
    return process


def finish(process):
    process.join(300)
    return process.exitcode


def _main(folder, arguments, signal_at, largest_file):
    from mrd.commands import run as cli

    os.chdir(folder)
    os.environ["WANDB_MODE"] = "disabled"
    sys.argv = ["mrd", *arguments]
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if signal_at:
        # A shell's background job inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        operations = count(1)

        def watch(event, details):
            on_file = event in ("open", "os.rename", "os.remove")
            ours = on_file and any(part in str(details[0]) for part in ("/runs/", "/cache/"))
            if ours and next(operations) == signal_at[1]:
                os.kill(os.getpid(), signal_at[0])

        sys.addaudithook(watch)
    cli.main()
