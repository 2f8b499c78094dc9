"""CelebA (Liu et al. 2015): the aligned faces, at 64 pixels.

The code of the SMMDGAN baseline (Arbel et al. 2018) takes a random 160 of the central 178 pixels,
mirrors half of the images, and shrinks them to 64. We shrink first, which takes a sixth of the
memory: 64 of 71 pixels are the same share of a face.
"""

import zipfile
from pathlib import Path, PurePosixPath

from mrd._core.errors import UserError
from mrd.datasets.sources import needs
from mrd.readers import pictures
from mrd.readers.image_sets import ImageSet, decoded
from mrd.readers.pictures import Picture
from mrd.readers.user_files import BROKEN_STREAM
from mrd.store import files
from mrd.store.identity import revised

FACES, PARTITION = "img_align_celeba", "list_eval_partition.txt"
TRAIN, TEST = "0", "2"
SIZE, MARGIN = 64, 7
ALL_IMAGES = 202_599
LAYOUT = (
    f"The expected layout is images/celeba/{PARTITION}, with lines such as 000001.jpg 0, beside "
    f"{FACES}.zip or the folder {FACES}. They are at mmlab.ie.cuhk.edu.hk/projects/CelebA.html."
)


@revised(1)
@needs([f"images/celeba/{FACES}", f"images/celeba/{FACES}.zip"], [f"images/celeba/{PARTITION}"])
def faces(data: Path, cache: Path) -> ImageSet:
    root = data / "images" / "celeba"
    source = root / FACES if (root / FACES).is_dir() else root / f"{FACES}.zip"
    for path in (source, root / PARTITION):
        if not path.exists():
            raise UserError(f"{path} is missing.\n{LAYOUT}")
    found = {picture.name.name: picture for picture in _pictures(source)}
    lines = (root / PARTITION).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    key = files.checksum(source) + files.checksum(root / PARTITION)
    splits = []
    for split in (TRAIN, TEST):
        names = [fields[0] for fields in map(str.split, lines) if fields[1:] == [split]]
        if len(names) < 2:
            raise UserError(f"{root / PARTITION} has under two images in part {split}.\n{LAYOUT}")
        if missing := [name for name in names if name not in found]:
            raise UserError(f"{source} lacks {len(missing)} images, such as {missing[0]}.")
        splits.append(decoded([found[name] for name in names], SIZE + MARGIN, cache, key + split))
    listed = sum(bool(line.strip()) for line in lines)
    sample = f"CelebA from a sample of {listed:,} of its {ALL_IMAGES:,} images"
    materials = (sample,) if listed < ALL_IMAGES else ()
    return ImageSet(splits[0], splits[1], (source, root / PARTITION), materials, MARGIN)


def _pictures(source: Path) -> list[Picture]:
    if source.is_dir():
        return pictures.in_folder(source)
    try:
        with zipfile.ZipFile(source) as archive:
            names = filter(pictures.is_picture, map(PurePosixPath, archive.namelist()))
            return [Picture(name, archive.read(str(name))) for name in names]
    except (zipfile.BadZipFile, *BROKEN_STREAM) as error:
        raise UserError(f"{source} cannot be read ({error}).\n{LAYOUT}") from error
