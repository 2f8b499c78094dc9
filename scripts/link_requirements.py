"""Links what the mrd in a site-packages folder requires into it, from this environment."""

import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

MOST = 45  # packages, with PyTorch's for CUDA

folder = Path(sys.argv[1])
(ours,) = metadata.distributions(name="mrd", path=[str(folder)])
waiting, found = [(ours, set())], {}
while waiting:
    package, extras = waiting.pop()
    for wanted in map(Requirement, package.requires or []):
        if not wanted.marker or any(
            wanted.marker.evaluate({"extra": one}) for one in {"", *extras}
        ):
            needed = metadata.distribution(wanted.name)
            found[needed.name] = needed
            waiting.append((needed, wanted.extras))
for package in found.values():
    for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / name).exists():
            (folder / name).symlink_to(package.locate_file(name))
print(len(found), "packages")
sys.exit(len(found) > MOST)
