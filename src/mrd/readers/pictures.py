"""Image files, in a folder or from an archive: listing them and decoding them."""

import hashlib
import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from mrd._core.errors import UserError, reason
from mrd.readers import deep_pixels
from mrd.readers.deep_pixels import Scale
from mrd.store import files

log = logging.getLogger(__name__)

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm"}
SUFFIXES |= {".tif", ".tiff", ".webp"}


class Picture(NamedTuple):
    name: PurePosixPath  # below its collection's root
    content: Path | bytes
    scale: Scale | None = None  # That of its collection, if it has more than eight bits.

    def checksum(self) -> str:
        if isinstance(self.content, Path):
            return files.checksum(self.content)
        return hashlib.sha256(self.content).hexdigest()

    def key(self) -> str:
        """A name for the decoded pixels, by which caches know the image."""
        return self.checksum() + (f" {[*self.scale]}" if self.scale else "")

    def where(self) -> PurePath:
        return self.content if isinstance(self.content, Path) else self.name


def is_picture(name: PurePosixPath) -> bool:
    return name.suffix.lower() in SUFFIXES and not files.is_hidden(name)


def in_folder(folder: Path) -> list[Picture]:
    """Every image at any depth, by name."""
    found = [Picture(name, folder / name) for name in files.visible(folder)]
    if others := [picture.name for picture in found if not is_picture(picture.name)]:
        log.info("Ignoring %d files in %s, such as %s: not images", len(others), folder, others[0])
    return [picture for picture in found if is_picture(picture.name)]


@contextmanager
def reading(picture: Picture) -> Iterator[IO[bytes]]:
    content = picture.content
    try:
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
            yield file
    except Exception as error:  # the decoders have no common base for their errors
        cause = "its format is unknown" if "cannot identify" in str(error) else reason(error)
        raise UserError(
            f"{picture.where()} is not a readable image ({cause}). Mend or remove it."
        ) from error


def decode(picture: Picture) -> Image.Image:
    """Upright 8-bit RGB, with white behind anything transparent."""
    with reading(picture) as file:
        if pixels := deep_pixels.read(file):
            image = pixels.image(picture.scale)
        else:
            with Image.open(file) as stored:
                image = ImageOps.exif_transpose(stored)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def load(pictures: Iterable[Picture], size: int, *, crop: bool = False) -> Tensor:
    """uint8, (count, 3, size, size): each image squeezed to a square, or cut to its central one."""

    def square(picture: Picture) -> np.ndarray:
        resize = ImageOps.fit if crop else Image.Image.resize
        return np.asarray(resize(decode(picture), (size, size), Image.Resampling.BILINEAR))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.from_numpy(np.stack(list(pool.map(square, pictures)))).permute(0, 3, 1, 2)


def from_arrays(images: Sequence[np.ndarray], names: Iterable[str]) -> list[Picture]:
    pictures = []
    for image, name in zip(images, names, strict=True):
        content = io.BytesIO()
        Image.fromarray(image).save(content, "png")
        pictures.append(Picture(PurePosixPath(name), content.getvalue()))
    return pictures
