"""Takes everything from the main pyproject.toml, so that the two cannot drift apart."""

import re
import tomllib
from pathlib import Path

from setuptools import find_packages, setup

NEEDED = {
    *("lazy-loader", "llvmlite", "numba", "numpy", "POT", "psutil"),
    *("scikit-learn", "scipy", "threadpoolctl", "torch", "torchmetrics", "tqdm"),
}

root = Path(__file__).resolve().parents[1]
settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
project, layout = settings["project"], settings["tool"]["setuptools"]
source = (root / "src/mrd/__init__.py").read_text(encoding="utf-8")

setup(
    name=project["name"],  # so that the full installation replaces this one
    version=re.findall(r'__version__ = "(.*)"', source)[0],
    description=project["description"],
    license_expression=project["license"],
    python_requires=project["requires-python"].partition(",")[0],  # gensim sets the upper limit
    install_requires=[one for one in project["dependencies"] if one.partition(">=")[0] in NEEDED],
    entry_points={"console_scripts": [*map("=".join, project["scripts"].items())]},
    packages=[*find_packages(root / "src"), "mrd.conf"],
    package_dir={"mrd": "../src/mrd", "mrd.conf": "../conf"},
    package_data=layout["package-data"],
)
