"""Running checks so that no failure, crash or hang of one stops the others.

After some CUDA errors every later call in that process fails. So the checks run in a worker
process, which is replaced after each failure.
"""

import multiprocessing
import os
import sys
import time
import traceback
from typing import NamedTuple

from mrd._core.errors import reason

PASSED, FAILED, NOT_RUN = "passed", "FAILED", "NOT RUN"
SECONDS_FOR_ONE, SECONDS_FOR_ALL = 150, 560
# The server imports these once for all the workers. It starts no CUDA, which a fork would break.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["mrd.runner.execute", "mrd.tasks.gan"])


class Result(NamedTuple):
    name: str
    state: str
    seconds: float
    detail: str


def run(checks, seconds_for_one=SECONDS_FOR_ONE, seconds_for_all=SECONDS_FOR_ALL):
    """`checks` maps names to functions, each of which raises or returns what it measured."""
    names, results, deadline = [*checks], [], time.monotonic() + seconds_for_all
    while len(results) < len(names) and time.monotonic() < deadline:
        remaining = {name: checks[name] for name in names[len(results) :]}
        results += _until_a_failure(remaining, seconds_for_one, deadline)
    unstarted = names[len(results) :]
    return results + [Result(name, NOT_RUN, 0, "the time was up") for name in unstarted]


def _until_a_failure(checks, seconds_for_one, deadline):
    receiver, sender = CONTEXT.Pipe(duplex=False)
    worker = CONTEXT.Process(target=_work, args=([*checks.values()], sender))
    worker.start()
    sender.close()
    try:
        for name in checks:
            print(f"Checking {name}", flush=True)
            start = time.monotonic()
            state, detail = _answer(receiver, worker, min(seconds_for_one, deadline - start))
            yield Result(name, state, time.monotonic() - start, detail)
            if state == FAILED:
                return
        worker.join(5)  # It may have files to remove.
    finally:
        worker.kill()
        worker.join()


def _answer(receiver, worker, seconds):
    if not receiver.poll(max(0, seconds)):
        return FAILED, f"no answer within {seconds:.0f} s"
    try:
        return receiver.recv()
    except EOFError:
        worker.join()
        return FAILED, f"the process died with status {worker.exitcode}"


def _work(checks, sender):
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
    for check in checks:
        try:
            sender.send((PASSED, check()))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            sender.send((FAILED, reason(error)[:200]))
            return


def table(results):
    rows = [("Check", "Result", "Seconds", "Detail")]
    rows += [(name, state, f"{seconds:.1f}", detail) for name, state, seconds, detail in results]
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{name:{width}}  {state:7}  {took:>7}  {detail}" for name, state, took, detail in rows
    ]
    passed = sum(result.state == PASSED for result in results)
    return "\n".join([*lines, "", f"{passed} of {len(results)} checks passed."])
