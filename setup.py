"""The configs and the published records lie beside src, and are installed as parts of mrd."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages("src"), "mrd.conf", "mrd.results"],
    package_dir={"": "src", "mrd.conf": "conf", "mrd.results": "results"},
)
