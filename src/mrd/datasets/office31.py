"""Office-31 (Saenko et al. 2010): 31 kinds of office object in three domains."""

from pathlib import Path
from typing import Literal

from mrd.datasets import domain_archives
from mrd.datasets.sources import needs
from mrd.readers.domains import Transfer, from_pictures

Domain = Literal["amazon", "dslr", "webcam"]
PLACES = ["images/office31", "images/office31.tar.gz"]
LAYOUT = (
    "The expected layout, in the archive or the folder, is {amazon,dslr,webcam}/images/<class>/"
    "frame_0001.jpg. The data set is at https://www.cc.gatech.edu/~judy/domainadapt/."
)


@needs(PLACES)
def office31(data: Path, source: Domain, target: Domain) -> Transfer:
    path = domain_archives.find(data, PLACES, "Office-31", LAYOUT)
    ours, theirs = (domain_archives.domain(path, name, LAYOUT) for name in (source, target))
    return from_pictures(ours, theirs, (path,))
