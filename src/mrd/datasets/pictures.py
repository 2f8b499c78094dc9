"""Image files, in a folder or from an archive: listing them and decoding them."""

import hashlib
import io
import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from mrd._core.errors import UserError
from mrd.store import files

log = logging.getLogger(__name__)

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm"}
SUFFIXES |= {".tif", ".tiff", ".webp"}


class Picture(NamedTuple):
    name: PurePosixPath  # below its collection's root
    content: Path | bytes

    def checksum(self) -> str:
        if isinstance(self.content, Path):
            return files.checksum(self.content)
        return hashlib.sha256(self.content).hexdigest()


def is_picture(name: PurePosixPath) -> bool:
    return name.suffix.lower() in SUFFIXES and not files.is_hidden(name)


def in_folder(folder: Path) -> list[Picture]:
    """Every image at any depth, by name."""
    found = [Picture(name, folder / name) for name in files.visible(folder)]
    if others := [picture.name for picture in found if not is_picture(picture.name)]:
        log.info("Ignoring %d files in %s, such as %s: not images", len(others), folder, others[0])
    return [picture for picture in found if is_picture(picture.name)]


def decode(picture: Picture) -> Image.Image:
    """Upright 8-bit RGB, with white behind anything transparent."""
    content = picture.content
    try:
        with Image.open(content if isinstance(content, Path) else io.BytesIO(content)) as stored:
            image = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        where = content if isinstance(content, Path) else picture.name
        raise UserError(f"{where} is not a readable image ({error}). Mend or remove it.") from error
    if image.mode.startswith("I"):  # converting 16-bit grey would clip it to white
        image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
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
