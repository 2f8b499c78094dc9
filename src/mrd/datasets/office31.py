"""Office-31 (Saenko et al. 2010): 31 kinds of office object in three domains."""

from pathlib import Path, PurePosixPath
from typing import Literal

from mrd._core.errors import UserError
from mrd.datasets.sources import archive_members, needs
from mrd.readers import pictures
from mrd.readers.domains import Transfer, from_pictures
from mrd.readers.pictures import Picture
from mrd.store.cache import while_unchanged

Domain = Literal["amazon", "dslr", "webcam"]
ARCHIVE, FOLDER = "images/office31.tar.gz", "images/office31"
LAYOUT = (
    "The expected layout, in the archive or the folder, is {amazon,dslr,webcam}/images/<class>/"
    "frame_0001.jpg. The data set is at https://www.cc.gatech.edu/~judy/domainadapt/."
)


@needs([FOLDER, ARCHIVE])
def office31(data: Path, source: Domain, target: Domain) -> Transfer:
    path = data / FOLDER if (data / FOLDER).is_dir() else data / ARCHIVE
    if not path.exists():
        raise UserError(f"Office-31 is at neither {path} nor {data / FOLDER}.\n{LAYOUT}")
    found = pictures.in_folder(path) if path.is_dir() else _in_archive(path)
    return from_pictures(_domain(found, source, path), _domain(found, target, path), (path,))


@while_unchanged
def _in_archive(path: Path) -> list[Picture]:
    members = archive_members(path, pictures.is_picture, f"a tar archive.\n{LAYOUT}")
    return [Picture(name, content) for name, content in members]


def _domain(found: list[Picture], domain: str, path: Path) -> list[Picture]:
    chosen = [
        Picture(PurePosixPath(*name.parts[-2:]), content)
        for name, content, _ in found
        if domain in name.parts[:-2] and name.parent.name != "images"
    ]
    if not chosen:
        raise UserError(f"{path} has no class folders of images for {domain}.\n{LAYOUT}")
    return chosen
