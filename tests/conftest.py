import csv
import gc
import http.server
import json
import os
import random
import socket
import sys
import threading
from functools import cache, partial

import numpy as np
import omegaconf
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image
from tiny_encoders import write_transformer

from mrd.commands import predict as predict_cli
from mrd.commands import report as report_cli
from mrd.commands import run as cli
from mrd.runner import configs


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=1, help="how many seeds each learning test tries")


def pytest_generate_tests(metafunc):
    if "learning_seed" in metafunc.fixturenames:
        metafunc.parametrize("learning_seed", range(metafunc.config.getoption("seeds")))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all of PyTorch's objects again


@pytest.fixture(autouse=True, scope="session")
def each_config_is_parsed_once():
    """Parsing the same interpolations for every command would outlast most runs."""
    parse = cache(omegaconf.grammar_parser.parse)
    configs.parse_each_file_once()
    with pytest.MonkeyPatch.context() as patch:
        for module in (omegaconf.base, omegaconf._utils):
            patch.setattr(module, "parse", parse)
        yield


@pytest.fixture(autouse=True)
def seeded():
    """A test draws the same numbers in every run, whichever tests came before it."""
    for seed in (random.seed, np.random.seed, torch.default_generator.manual_seed):
        seed(0)


@pytest.fixture
def blank_pictures(monkeypatch):
    """For tests that never look at them: drawing a figure outlasts a short run."""

    def save_blank(_, file, format, **__):
        if format == "png":
            Image.new("L", (1, 1)).save(file, format)

    monkeypatch.setattr(Figure, "savefig", save_blank)


@pytest.fixture
def learn(mrd_command, learning_seed, blank_pictures):
    """Runs `mrd` at the seed under trial, and returns that run's record."""
    return lambda *options: mrd_command(*" ".join(options).split(), f"seed={learning_seed}")[-1]


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path_factory):
    """Fails a test that looks up an outside address, and hides the developer's keys and data."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"the test tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NETRC", "/dev/null")
    of_wandb = [name for name in os.environ if name.startswith("WANDB_")]
    for name in (*of_wandb, "MRD_DATA", "HYDRA_FULL_ERROR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path_factory.getbasetemp()))


@pytest.fixture
def group_umask():
    """New files get mode 0640 and new folders 0750, which no library chooses by itself."""
    before = os.umask(0o027)
    yield
    os.umask(before)


@pytest.fixture
def server(tmp_path):
    """A folder, and the loopback address that serves it."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def mrd_command(tmp_path, monkeypatch):
    """Runs `mrd` in a scratch folder, and returns the records that are then on disk."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, wandb="disabled"):
        monkeypatch.setenv("HYDRA_FULL_ERROR", "0")
        if wandb:
            monkeypatch.setenv("WANDB_MODE", wandb)
        monkeypatch.setattr(sys, "argv", ["mrd", *arguments])
        cli.main()
        paths = sorted(
            tmp_path.glob("outputs/runs/*/*/result.json"), key=lambda path: path.stat().st_mtime_ns
        )
        return [json.loads(path.read_text()) | {"folder": path.parent} for path in paths]

    return run


@pytest.fixture
def report_command(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mrd-report", *arguments])
        report_cli.main()

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a sentence-transformers model."""
    return write_transformer(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def predict_command(tmp_path, monkeypatch):
    """Runs `mrd-predict`, and returns the rows that it wrote."""

    def run(record, *arguments):
        out = tmp_path / "predicted.csv"
        line = ["mrd-predict", str(record["folder"]), *arguments, "--out", str(out)]
        monkeypatch.setattr(sys, "argv", line)
        predict_cli.main()
        with out.open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return run
