"""What the commands print: plain text, to a reader that may stop reading."""

import io
import logging
import re
import sys
import warnings
from typing import Any, NoReturn, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Without the control characters that a terminal would obey. Lines and tabs stay."""
    return _CONTROL.sub("\ufffd", text)


def show(*parts: object, stream: TextIO | None = None) -> None:
    """`print`, for anything that may hold a user's text, such as a path or a column's name."""
    print(plain(" ".join(map(str, parts))), file=stream)


def fail(message: str) -> NoReturn:
    """Ends the command with the message, and status 1."""
    sys.exit(plain(message))


def prepare(log_stream: str = "stdout") -> None:
    """Sets up this process's streams and logging. A second call changes nothing."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _outliving_its_reader(sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _outliving_its_reader(sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A user's words may not suit the terminal.
    handler = logging.StreamHandler(getattr(sys, log_stream))
    handler.setFormatter(_PlainFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("mrd").setLevel(logging.INFO)
    # The library's line of code tells a user of the command nothing.
    warnings.formatwarning = lambda message, *_, **__: plain(f"Warning: {message}\n")
    # gensim logs a traceback for a failed download, which we report ourselves.
    logging.getLogger("gensim").setLevel(logging.CRITICAL)


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return plain(super().format(record))


class _Pipe(io.FileIO):
    """Once `head` has its lines, the command still writes its files and gives its true status."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def _outliving_its_reader(stream: Any) -> Any:
    if stream is None or stream.isatty():
        return stream
    stream.flush()
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
