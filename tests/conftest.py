import http.server
import json
import socket
import sys
import threading
from functools import partial

import pytest

from mrd.commands import report as report_cli
from mrd.commands import run as cli


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fails a test that looks up an outside address, and hides the developer's keys and data."""
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"the test tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NETRC", "/dev/null")
    for name in ("WANDB_API_KEY", "WANDB_MODE", "WANDB_BASE_URL", "MRD_DATA", "HYDRA_FULL_ERROR"):
        monkeypatch.delenv(name, raising=False)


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
