"""Published domains of images, as <domain>/<class>/<image> in a folder or in a tar archive."""

from pathlib import Path, PurePosixPath

from mrd._core.errors import UserError
from mrd.datasets.sources import archive_members
from mrd.readers import pictures
from mrd.readers.pictures import Picture
from mrd.store.cache import while_unchanged


def find(data: Path, places: list[str], name: str, layout: str) -> Path:
    """The first of the places that exists."""
    for place in places:
        if (data / place).exists():
            return data / place
    raise UserError(
        f"{name} is at neither {' nor '.join(str(data / x) for x in places)}.\n{layout}"
    )


def domain(path: Path, name: str, layout: str) -> list[Picture]:
    """One domain's images, each named <class>/<image>."""
    found = pictures.in_folder(path) if path.is_dir() else _in_archive(path)
    chosen = [
        Picture(PurePosixPath(*place.parts[-2:]), content)
        for place, content, _ in found
        if name in place.parts[:-2] and place.parent.name != "images"
    ]
    if not chosen:
        raise UserError(f"{path} has no class folders of images for {name}.\n{layout}")
    return chosen


@while_unchanged
def _in_archive(path: Path) -> list[Picture]:
    members = archive_members(
        path, pictures.is_picture, "a tar archive of <domain>/<class>/<image>."
    )
    return [Picture(name, content) for name, content in members]
