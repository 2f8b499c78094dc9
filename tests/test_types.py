"""What a type checker sees in a user's program, outside the checkout."""

import subprocess
import sys

import pytest

PROGRAM = """
from typing import assert_type

import torch
import mrd

x = torch.zeros(2, 2)
assert_type(mrd.Loss()(x, x), torch.Tensor)
assert_type(mrd.MRD()(x, x), torch.Tensor)
assert_type(mrd.pairwise([x]), torch.Tensor)
assert_type(mrd.compare(x, x).p_value, float)
"""


@pytest.mark.slow
def test_the_public_calls_have_return_types(tmp_path):
    command = [sys.executable, "-m", "mypy", "-c", PROGRAM]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout
