"""PACS (Li et al. 2017): seven classes as photos, paintings, cartoons and sketches."""

from pathlib import Path
from typing import Literal

from mrd.datasets import domain_archives
from mrd.datasets.sources import needs
from mrd.readers.domains import Transfer, from_pictures

Domain = Literal["photo", "art_painting", "cartoon", "sketch"]
PLACES = ["images/pacs", "images/pacs.tar.gz", "images/pacs-quarter.tar.gz"]
LAYOUT = (
    "The expected layout, in the archive or the folder, is {photo,art_painting,cartoon,sketch}/"
    "<class>/<image>."
)


@needs(PLACES)
def pacs(data: Path, source: Domain, target: Domain) -> Transfer:
    path = domain_archives.find(data, PLACES, "PACS", LAYOUT)
    ours, theirs = (domain_archives.domain(path, name, LAYOUT) for name in (source, target))
    transfer = from_pictures(ours, theirs, (path,))
    sample = ("a quarter of PACS, every fourth image",) if path == data / PLACES[-1] else ()
    return transfer._replace(materials=(*transfer.materials, *sample))
