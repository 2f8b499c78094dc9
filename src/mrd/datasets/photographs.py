"""Published domains of images, as <domain>/<class>/<image> in a folder or in an archive."""

from pathlib import Path, PurePosixPath
from typing import Literal

from mrd._core.errors import UserError
from mrd.datasets.sources import SOURCES, archive_members
from mrd.readers import pictures
from mrd.readers.domains import Transfer, from_pictures
from mrd.readers.pictures import Picture
from mrd.store.cache import while_unchanged

OfficeDomain = Literal["amazon", "dslr", "webcam"]
PacsDomain = Literal["photo", "art_painting", "cartoon", "sketch"]
# Dassl's copy of PACS has this one damaged image, which Dassl leaves out too.
DAMAGED = "images/sketch/dog/n02103406_4068-1.png"


def office31(data: Path, source: OfficeDomain, target: OfficeDomain) -> Transfer:
    """Office-31 (Saenko et al. 2010): 31 kinds of office object in three domains."""
    path, (ours, theirs) = domains(data, "office31", source, target)
    return from_pictures(ours, theirs, (path,))


def pacs(data: Path, source: PacsDomain, target: PacsDomain) -> Transfer:
    """PACS (Li et al. 2017): seven classes as photos, paintings, cartoons and sketches."""
    path, (ours, theirs) = domains(data, "pacs", source, target)
    transfer = from_pictures(ours, theirs, (path,))
    sample = ("a quarter of PACS, every fourth image",) if "quarter" in path.name else ()
    return transfer._replace(materials=(*transfer.materials, *sample))


def domains(data: Path, source: str, *names: str) -> tuple[Path, list[list[Picture]]]:
    """Where the source is, and each domain's images, which are named <class>/<image>."""
    path = SOURCES[source].fetch(data)
    images = pictures.in_folder(path) if path.is_dir() else _in_archive(path)

    def domain(name: str) -> list[Picture]:
        chosen = [
            Picture(PurePosixPath(*place.parts[-2:]), content)
            for place, content, _ in images
            if name in place.parts[:-2] and place.parent.name != "images"
            if not str(place).endswith(DAMAGED)
        ]
        if not chosen:
            layout = SOURCES[source].layout
            raise UserError(f"{path} has no class folders of images for {name}.\n{layout}")
        return chosen

    return path, [*map(domain, names)]


@while_unchanged
def _in_archive(path: Path) -> list[Picture]:
    members = archive_members(path, pictures.is_picture, "an archive of <domain>/<class>/<image>.")
    return [Picture(name, content) for name, content in members]
