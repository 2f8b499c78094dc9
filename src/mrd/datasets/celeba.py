"""CelebA (Liu et al. 2015): the aligned faces, at 64 pixels.

The code of the SMMDGAN baseline (Arbel et al. 2018) takes a random 160 of the central 178 pixels,
mirrors half of the images, and shrinks them to 64. We shrink first, which takes a sixth of the
memory: 64 of 71 pixels are the same share of a face.
"""

from pathlib import Path

from mrd._core.errors import UserError
from mrd.datasets.sources import SOURCES, archive_members
from mrd.readers import pictures
from mrd.readers.image_sets import ImageSet, decoded
from mrd.readers.pictures import Picture
from mrd.store import files
from mrd.store.identity import revised

TRAIN, TEST = "0", "2"
SIZE, MARGIN = 64, 7
ALL_IMAGES = 202_599
LAYOUT = SOURCES["celeba_faces"].layout


@revised(1)
def faces(data: Path, cache: Path) -> ImageSet:
    source, partition = (SOURCES[f"celeba_{name}"].fetch(data) for name in ("faces", "partition"))
    by_name = {picture.name.name: picture for picture in _pictures(source)}
    lines = partition.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    key = files.checksum(source) + files.checksum(partition)
    splits = []
    for split in (TRAIN, TEST):
        names = [fields[0] for fields in map(str.split, lines) if fields[1:] == [split]]
        if len(names) < 2:
            raise UserError(f"{partition} has under two images in part {split}.\n{LAYOUT}")
        if missing := [name for name in names if name not in by_name]:
            raise UserError(f"{source} lacks {len(missing)} images, such as {missing[0]}.")
        splits.append(decoded([by_name[name] for name in names], SIZE + MARGIN, cache, key + split))
    listed = sum(bool(line.strip()) for line in lines)
    sample = f"CelebA from a sample of {listed:,} of its {ALL_IMAGES:,} images"
    materials = (sample,) if listed < ALL_IMAGES else ()
    return ImageSet(splits[0], splits[1], (source, partition), materials, MARGIN)


def _pictures(source: Path) -> list[Picture]:
    if source.is_dir():
        return pictures.in_folder(source)
    members = archive_members(source, pictures.is_picture, f"a zip of the faces.\n{LAYOUT}")
    return [Picture(*member) for member in members]
