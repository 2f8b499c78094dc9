"""Stopping a training run part-way, and comparing what two runs ended with."""

from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file

from mrd.store import checkpoints


class Killed(BaseException):
    pass


@contextmanager
def killed_at(count):
    """The run dies as it is about to write its `count`th checkpoint."""
    save, calls = checkpoints.save, []

    def dying(path, state):
        if "step" in state:
            calls.append(path)
            if len(calls) == count:
                raise Killed
        save(path, state)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(checkpoints, "save", dying)
        yield


def same_weights(first, second):
    one, other = (load_file(run["folder"] / checkpoints.MODEL) for run in (first, second))
    return one.keys() == other.keys() and all(torch.equal(one[key], other[key]) for key in one)
