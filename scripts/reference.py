"""Writes docs/api.md from the docstrings, with griffe2md. `--check` only compares."""

import re
import sys
from pathlib import Path

import griffe
import mdformat
from griffe2md import render_object_docs

import mrd

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
SECTIONS = {
    "Distances": "Distance EnergyMRD DebiasedMRD MRD SimplifiedMRD TightenedMRD "
    "distances.mutual.MutualRegression MMD Energy Wasserstein Sinkhorn "
    "distances.transport.Transport SlicedWasserstein RSD Geodesic principal_angles",
    "In training code": "Loss Metric",
    "Inputs and results": "WeightedSet Solution TransportSolution ConvergenceWarning "
    "SlowSolveWarning SaturationWarning",
    "Kernels": "Kernel Linear Polynomial Gaussian MultiGaussian ClassConditional",
    "Many sets": "pairwise nearest Neighbours summarise SetDistances DDSC TextClusterer D2 "
    "lot_embedding",
    "Adapting a classifier": "AdaptedClassifier",
    "Two samples": "compare Comparison",
    "Noise bounds": "linear_noise_bound kernel_noise_bound kernel_entry_noise_bound NoiseBound",
    "Testing": "testing.check_distance",
}
STYLE = {
    "heading_level": 3,
    "summary": False,
    "show_bases": True,
    "show_if_no_docstring": False,
    "show_root_full_path": False,
    "show_object_full_path": False,
    "inherited_members": False,
    "filters": ["!^_", "^__call__$"],
    "members_order": "source",
    "signature_crossrefs": False,
    "show_signature_annotations": False,
    "merge_init_into_class": True,
}


def page():
    if missing := set(mrd.__all__) - set(" ".join(SECTIONS.values()).split()):
        sys.exit(f"Add {', '.join(sorted(missing))} to SECTIONS in {Path(__file__).name}.")
    package = griffe.load("mrd", search_paths=[ROOT / "src"], docstring_parser="google")
    parts = ["# API reference", "`make docs` writes this page from the docstrings."]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(render_object_docs(package[n], STYLE) for n in names.split())]
    text = "\n\n".join(parts)
    text = re.sub(r"\[([\w.*]+)\]\(#[\w.]+\)", r"\1", text)  # anchors that only a site would have
    text = re.sub(r"(?m)^(#### `)[\w.]*?(\w+\.\w+`)$", r"\1\2", text)
    return mdformat.text(re.sub(r"(?m)^>>> .*(\n.+)*", r"```python\n\g<0>\n```", text))


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/api.md is not that of the docstrings: run make docs.")
