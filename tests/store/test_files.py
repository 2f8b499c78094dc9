import pytest
import safetensors.torch
import torch

from mrd._core.errors import UserError
from mrd.store import cache, checkpoints, files


def test_a_checkpoint_keeps_nested_state(tmp_path):
    state = {"step": 3, "parts": {0: torch.eye(2).T, "rates": [0.5, None, {"tensor": "text"}]}}
    checkpoints.save(tmp_path / "a", state)
    loaded = checkpoints.load(tmp_path / "a")
    assert torch.equal(loaded["parts"].pop(0), state["parts"].pop(0))
    assert loaded == state


def test_a_cut_checkpoint_is_made_again_and_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "a.safetensors"
    checkpoints.save(path, {"value": torch.ones(100)})
    path.write_bytes(path.read_bytes()[:-10])
    assert cache.tensors(path, lambda: {"value": 2}) == checkpoints.load(path) == {"value": 2}
    safetensors.torch.save_file({}, path, {"format": "2", "state": "{}"})
    with pytest.raises(UserError, match="format 2"):
        checkpoints.recover(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write_text(tmp_path / "a.json", "old")
    with pytest.raises(OSError, match="disk full"), files.atomic(tmp_path / "a.json") as temporary:
        temporary.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o664])
def test_a_replaced_file_keeps_its_mode_and_is_private_until_then(tmp_path, mode):
    (path := tmp_path / "a.csv").touch()
    path.chmod(mode)
    with files.atomic(path) as temporary:
        temporary.write_text("new")
        assert temporary.stat().st_mode & 0o077 == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


def test_text_is_no_formula_in_a_spreadsheet(tmp_path):
    files.write_rows(tmp_path / "a.csv", [{"@a": "=1+1", "b": -1.5, "c": "-2", "d": "-2+A1"}])
    assert (tmp_path / "a.csv").read_text() == "'@a,b,c,d\n'=1+1,-1.5,-2,'-2+A1\n"
