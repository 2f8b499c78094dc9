"""Finding a source in the data folder, or downloading it."""

import logging
import tarfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar

import pooch
import requests

from mrd._core.errors import UserError
from mrd.readers.user_files import BROKEN_STREAM
from mrd.store import files

log = logging.getLogger(__name__)

# Where else a site's files are.
MIRRORS = {
    "http://mlg.ucd.ie/files/datasets": "https://derekgreene.com/datasets",
    "https://www.cs.toronto.edu/~kriz": "https://cave.cs.toronto.edu/kriz",
    "https://kdd.ics.uci.edu/databases/reuters21578": (
        "https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld"
    ),
    "https://ossci-datasets.s3.amazonaws.com/mnist": (
        "https://storage.googleapis.com/cvdf-datasets/mnist"
    ),
    "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com": (
        "https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion"
    ),
}

# Places in the data folder, in the reader's order of preference; or a function of its settings.
Need = Sequence[str] | Callable[[Mapping[str, Any]], Sequence[str]]
Reader = TypeVar("Reader", bound=Callable[..., Any])
_NEEDS: dict[Callable[..., Any], tuple[Need, ...]] = {}


class Source(NamedTuple):
    name: str  # its place in the data folder
    url: str
    checksum: str  # SHA-256, or another kind with its name in front, as md5:...


def needs(*wanted: Need) -> Callable[[Reader], Reader]:
    """Declares a reader's sources, so that the runner can look for them and see them change."""

    def declare(reader: Reader) -> Reader:
        _NEEDS[reader] = wanted
        return reader

    return declare


def look_for(reader: Callable[..., Any], data: Path, settings: Mapping[str, Any]) -> list[Path]:
    """For each need, the place that the reader would use: the first that exists, else the first."""
    needed = (need(settings) if callable(need) else need for need in _NEEDS.get(reader, ()))
    places = ([data / name for name in names] for names in needed if names)
    return [next(filter(Path.exists, paths), paths[0]) for paths in places]


def addresses(source: Source) -> list[str]:
    """The source's URL and then its mirror's, if it has one. One checksum holds for both."""
    folder, _, name = source.url.rpartition("/")
    return [source.url, *([f"{MIRRORS[folder]}/{name}"] if folder in MIRRORS else [])]


def fetch(source: Source, data: Path, layout: str = "") -> Path:
    """A file that is already there is used as it is. A download is checked before it appears."""
    path = data / source.name
    if path.exists():
        return path
    pooch.get_logger().setLevel(logging.ERROR)
    failures: list[Exception] = []
    for url in (urls := addresses(source)):
        log.info("Downloading %s", url)
        try:
            # Left to itself, pooch makes a file that only its owner can read.
            with files.atomic(path) as new:
                pooch.retrieve(url, source.checksum, new.name, new.parent, progressbar=True)
        except (OSError, ValueError) as error:
            failures.append(error)
        else:
            return path
    causes = "; ".join(dict.fromkeys(map(_cause, failures)))
    raise UserError(
        f"{path} is missing, and downloading it failed ({causes}).\n"
        f"Save {' or '.join(urls)} under that name, or point MRD_DATA at a folder with "
        f"{source.name}. {layout}".rstrip()
    ) from failures[-1]


def _cause(error: Exception) -> str:
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    return "its checksum is wrong" if type(error) is ValueError else str(error)


def unreadable(path: Path, expected: str, cause: object) -> UserError:
    return UserError(f"{path} is not {expected} ({cause}). Delete it to download it again.")


def archive_members(
    path: Path, wanted: Callable[[PurePosixPath], bool], expected: str
) -> list[tuple[PurePosixPath, bytes]]:
    """The wanted files of a tar archive, sorted by name. Nothing is unpacked to disk."""
    try:
        with tarfile.open(path) as archive:
            return sorted(
                (name, file.read())
                for member in archive
                if wanted(name := PurePosixPath(member.name))
                and (file := archive.extractfile(member))
            )
    except (tarfile.TarError, *BROKEN_STREAM) as error:
        raise UserError(
            f"{path} is not readable: it is damaged. Replace it with {expected}"
        ) from error


def loose_or_packed(data: Path, places: Sequence[str], origin: str) -> tuple[bytes, Path]:
    """A file's content and where it was: at the first place, or in the archive at the second."""
    loose, archive = (data / place for place in places)
    if loose.exists():
        return loose.read_bytes(), loose
    if archive.exists():
        expected = f"a tar archive that holds {loose.name}."
        for _, content in archive_members(archive, lambda name: name.name == loose.name, expected):
            return content, archive
    raise UserError(f"{loose} is missing, and is not in {archive}. It is {origin}.")
