"""Format 1 of records and run folders, which versions 0.1.0 and 0.2.0 wrote.

No other module knows that format, and nothing here may change, since it describes files that exist.
Those files are converted as they are read and are never rewritten, and a run keeps its folder. So
a path that a user has noted stays right, and a command that is killed leaves nothing half done.
"""

import copy
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from statistics import mode
from typing import Any

from mrd._core.options import expanded
from mrd.store import files, identity
from mrd.store.identity import Settings

# Each part's module in format 1, below `mrd`, where its name has not changed since.
_MODULES = {
    "datasets.bbc": "news sport",
    "datasets.celeba": "faces",
    "datasets.domains": "folders",
    "datasets.mnist": "digits fashion",
    "datasets.own_documents": "folder table",
    "datasets.own_points": "points",
    "datasets.planted": "corpus vectors",
    "datasets.reuters": "drawn subset",
    "datasets.toy": "gaussians shapes spiral",
    "datasets.vectors": "file glove sentence spacy terms",
    "networks.backbones": "Backbone",
    "tasks.adaptation": "Adaptation LastStage",
    "tasks.gan": "ImageGeneration",
    "tasks.image_scores": "Scorer",
    "tasks.regression": "FactorRegression",
    "tasks.robustness": "Robustness",
    "tasks.solvers": "SolverComparison",
    "tasks.text": "TextClustering",
    "tasks.toy": "Transformation",
    "tasks.two_sample": "Power",
    "training.sgd": "AnnealedSGD",
}
# By today's name, each part's `_target_` in format 1. A distance or a kernel had mrd.<name>.
_TARGETS = {
    **{name: f"mrd.{module}.{name}" for module in _MODULES for name in _MODULES[module].split()},
    **{name: f"mrd.datasets.{name}.transfer" for name in ("dsprites", "mpi3d", "office31")},
    "cases": "mrd.tasks.two_sample.cases.load",
    "cifar10": "mrd.datasets.cifar10.images",
    "discs": "mrd.datasets.image_sets.generated",
    "images": "mrd.datasets.image_sets.folder",
    "patches": "mrd.datasets.domains.generated",
    "squares": "mrd.datasets.dsprites.generated",
}
_NAMES = {target: name for name, target in _TARGETS.items()}
# The options that 0.2.0 added, at the values that 0.1.0 behaved by. No hash counted those values.
_LAST_STAGE = {"steps": 0, "evaluate_every": 100, "batch_size": 32, "learning_rate": 0.003}
_ADDED: dict[str, Settings] = {
    "Adaptation": {
        "weight_rule": "clusters",
        "last_stage": {"_target_": _TARGETS["LastStage"], **_LAST_STAGE},
    },
    "AnnealedSGD": {"warmup": 0, "cooldown": 0},
    "ImageGeneration": {"cooldown": 0, "held_out": False, "monitor": None},
    "LastStage": {"warmup": 0, "cooldown": 0},
    "MMD": {"precision": "float64"},
    "SimplifiedMRD": {"precision": "float64"},
    "TextClustering": {"restarts": 10, "summary": None},
    "Transformation": {"frequency": 0, "averaging": 0},
    "folders": {"scale": None},
    "images": {"scale": None},
    "points": {"sheet": None, "decimal": None},
    "table": {"sheet": None},
}
# Each task had one option that no other had. It also shows which of them a user's class extends.
_TELLTALES = {
    "bottleneck": "Adaptation",
    "critic_steps": "ImageGeneration",
    "input_gain": "Transformation",
    "permutations": "Power",
    "sigmas": "Robustness",
    "sizes": "SolverComparison",
    "statistics": "FactorRegression",
    "words": "TextClustering",
}
_MRDS = ("MRD", "SimplifiedMRD", "TightenedMRD")
_OUT_OF_DATE = -1  # A revision that no code has.


def upgraded(stored: Settings, folder: str = "") -> Settings:
    """The fields of a record, an enrolment or a note of progress, in today's format.

    `folder` is the name of the run's folder.
    """
    if stored["format"] == 1 and "config" in stored:
        return _record(stored, folder)
    if stored["format"] == 1 and "state" in stored:
        basis = _basis(stored.get("basis", {}))
        # A note has no settings, so it is `objection` that picks out the runs that would differ.
        basis["revisions"] |= dict.fromkeys(_MRDS, 1)
        return stored | {"basis": basis}
    return stored


def _record(stored: Settings, folder: str) -> Settings:
    config, provenance = copy.deepcopy(stored["config"]), stored["provenance"]
    for part in identity.parts(config):
        name = _name(part["_target_"])
        part |= copy.deepcopy(_ADDED.get(name, {})) | part
        if identity.is_ours(part["_target_"]):
            part["_target_"] = f"mrd.{name}"

    task = config["task"]
    # A run on generated data read neither the data set nor the vectors that it names.
    used = [task | {"vectors": None}, config["distance"]] if task.get("generated") else config
    provenance = _basis(provenance)
    targets = (part["_target_"] for part in identity.parts(used))
    revisions = {identity.name_of(target): 0 for target in targets if identity.is_ours(target)}
    if "revisions" not in stored["provenance"] and _counted_weighted_pairs_wrongly(config):
        revisions["TextClustering"] = _OUT_OF_DATE
    by_content = _with_checksums(config, provenance["data"], stored.get("run", folder))
    changed = [*_changed_mrds(config)]
    provenance["revisions"] |= {name: int(not changed) for name in _MRDS if name in revisions}
    for part in (*changed, *_changed_mrds(by_content)):
        reduction = "per_point" if part.get("reduction") == "mean" else "sum"
        part |= {"kernel": {"_target_": "mrd.Linear"}} | part | {"reduction": reduction}
    kinds = (kind for option, kind in _TELLTALES.items() if option in task)
    return stored | {
        "task": next(kinds, task["_target_"]),
        "config": config,
        "identity": identity.canonical(by_content, identity.from_listing),
        "provenance": provenance | {"revisions": revisions | provenance["revisions"]},
    }


def _changed_mrds(config: Settings) -> Iterator[Settings]:
    """The MRDs that meant something else in format 1. Any other has the results of revision 1.

    The defaults were a linear kernel, the sum and a penalty of 0.1, and "mean" was today's
    "per_point". That equals today's "mean" on sets that weigh 1, and but for the simplified MRD on
    sets of one size.
    """
    task = config["task"]
    weigh_one = "words" in task and task.get("weights") != "none"
    have_one_size = task.keys() & {"bottleneck", "critic_steps", "input_gain", "statistics"}
    for part in identity.parts(config["distance"]):
        if (name := identity.name_of(part["_target_"])) in _MRDS:
            stands = weigh_one or (have_one_size and name != "SimplifiedMRD")
            has_defaults = not part.keys() >= {"kernel", "reduction"}
            stands = stands and (name != "SimplifiedMRD" or "penalty" in part)
            if has_defaults or (part["reduction"] == "mean" and not stands):
                yield part


def _with_checksums(config: Settings, read: dict[str, str], folder: str) -> Settings:
    """Format 1 hashed the checksums of the user's files, but stored only those in `read`."""

    def stored(path: str, _: str) -> str:
        """The record names a file by its path's last part, or by its last two."""
        parts = PurePath(path).parts
        keys = [
            "/".join(parts[-2:]),
            *(key for key in read if PurePath(key).parts[-1:] == parts[-1:]),
        ]
        return next((read[key] for key in keys if key in read), path)

    def on_disk(path: str, setting: str) -> str:
        is_unknown = (checksum := stored(path, setting)) == path
        return (
            files.checksum(expanded(path)) if is_unknown and expanded(path).exists() else checksum
        )

    # A file that the record leaves out is the one on disk if that gives the folder its name.
    today = identity.with_checksums(config, on_disk)
    as_stored = identity.with_checksums(config, stored)
    return (
        today
        if today != as_stored and folder[-12:] in _digests(today, identity.from_listing)
        else as_stored
    )


def _basis(stored: Settings) -> Settings:
    """A record's provenance, or what an unfinished run rests on, in format 2."""
    revisions, code = {}, {}
    for target, revision in stored.get("revisions", {}).items():
        if not identity.is_ours(target):
            # These followed another rule, so they can be compared only with one another.
            code[f"{target} (format 1)"] = revision
        elif target != "mrd.WeightedSet":  # This marked a text run that had no such fault.
            revisions[_name(target)] = revision
    return {"places": {}, **stored, "revisions": revisions, "code": code}


def _name(target: str) -> str:
    return _NAMES.get(target) or identity.name_of(target)


def _counted_weighted_pairs_wrongly(config: Settings) -> bool:
    """Version 0.1.0 took a word's weight for part of an observation."""
    is_weighted = "words" in config["task"] and config["task"].get("weights") != "none"
    return is_weighted and any(
        part.get("unbiased") or part.get("bandwidth") == "pooled"
        for part in identity.parts(config["distance"])
    )


def earlier_folder(runs: Path, settings: Settings) -> Path | None:
    """The folder among a task's `runs` that an earlier version made for these settings.

    `settings` has checksums in place of the user's files.
    """
    dataset, distance = (re.sub(r"\W", "_", settings["names"][k]) for k in ("dataset", "distance"))
    start = f"{dataset}-{distance}-seed{settings['seed']}"
    folders = (runs / f"{start}-{digest}" for digest in _digests(settings, identity.for_planning))
    return next(filter(Path.exists, folders), None)


# The options with a default in their signature that the configs of format 1 spelt out. Any other
# option that has its default was added later.
_SPELT_OUT = {
    "Backbone": "pretrained path",
    "Energy": "unbiased squared",
    "Gaussian": "bandwidth scale detach",
    "Geodesic": "rank_tolerance",
    "LastStage": " ".join(_LAST_STAGE),
    "MMD": "kernel unbiased squared",
    "MRD": "kernel solver weights reduction rank_tolerance tolerance max_iterations",
    "MultiGaussian": "bandwidth scale detach",
    "Polynomial": "degree offset",
    "RSD": "mismatch_penalty rank_tolerance",
    "SimplifiedMRD": "kernel penalty weights reduction rank_tolerance",
    "Sinkhorn": "p epsilon relative debiased tolerance max_iterations",
    "SlicedWasserstein": "p projections seed",
    "TightenedMRD": "kernel weights reduction rank_tolerance",
    "Wasserstein": "p max_iterations",
    "subset": "per_topic",
}


def _digests(settings: Settings, describe: Callable[[str], identity.Part]) -> list[str]:
    """Version 0.2.0 left a kernel's usual `variances` out of the hash, and 0.1.0 did not."""

    def as_then(value: Any, counted: set[str]) -> Any:
        if isinstance(value, list):
            return [as_then(item, counted) for item in value]
        if not isinstance(value, dict):
            return identity.canonical(value)
        then = {key: as_then(item, counted) for key, item in value.items()}
        if not identity.is_ours(value.get("_target_", "")):
            return then
        name = identity.name_of(value["_target_"])
        kept = {*identity.canonical(value, describe), *_SPELT_OUT.get(name, "").split(), *counted}
        added = _ADDED.get(name, {})
        return {
            key: item
            for key, item in then.items()
            if (item != added[key] if key in added else key in kept)
        } | {"_target_": _TARGETS.get(name, f"mrd.{name}")}

    always = {"_partial_", identity.INPUTS, "generated"}
    return [identity.digest(as_then(settings, keys)) for keys in (always, always | {"variances"})]


def clustering_model(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had a fixed weight on the graph, and no calibration."""
    additions: dict[str, Settings] = {
        "TextClusterer": {"graph_weight": 0.3},
        "clustering": {"calibration": None},
    }
    if state.get("version") != 1:
        return state
    return state | additions.get(state.get("kind", ""), {}) | {"version": 2}


def objection(path: Path, config: Settings, code: Iterable[Path]) -> str | None:
    """Why a run is out of date, where format 1 stored too little to show it.

    `path` is the run's record or its note of progress, and `code` the user's source files.
    """
    stored = json.loads(path.read_bytes())
    if stored["format"] != 1:
        return None
    # A run started before its record was written, by as long as it took.
    started = path.stat().st_mtime - stored.get("seconds", 0)
    if edited := [file for file in code if file.stat().st_mtime > started]:
        return f"{edited[0].name} has been saved since"
    if any(_changed_mrds(config)) or _had_unequal_batches(config):
        return "MRD now compares sets as distributions"
    version = (stored.get("provenance") or stored.get("basis", {})).get("version", "0.1.0")
    dataset = config["dataset"]
    reader = identity.name_of(dataset["_target_"]) if version == "0.1.0" else None
    keys = {"images": ["path"], "folders": ["source", "target"]}.get(reader or "", [])
    if any(_has_deep_images(expanded(str(dataset[key]))) for key in keys):
        return "version 0.1.0 misread images of more than eight bits"
    return None


def _had_unequal_batches(config: Settings) -> bool:
    """In adaptation with an MRD, a domain with fewer images than a batch gave a smaller batch."""
    reductions = [part.get("reduction") for part in identity.parts(config["distance"])]
    if "mean" not in reductions or identity.name_of(config["dataset"]["_target_"]) != "folders":
        return False
    folders = (expanded(str(config["dataset"][key])) for key in ("source", "target"))
    batch_size = config["task"].get("batch_size", 0)
    return len({min(batch_size, len([*files.visible(folder)])) for folder in folders}) > 1


def _has_deep_images(folder: Path) -> bool:
    from PIL import Image  # The light installation has no Pillow, and never comes here.

    for name in files.visible(folder):
        try:
            with Image.open(folder / name) as image:
                if image.mode[0] in "IF" or ";16" in str(image.tile):
                    return True
        except (OSError, Image.DecompressionBombError):
            continue
    return False


_DISTANCES = {"none": "Source only", "wasserstein": "Wasserstein", "sinkhorn": "Sinkhorn"}
_DISTANCES |= {"mmd": "MMD", "mrd": "MRD", "rsd": "RSD", "geodesic": "Geodesic"}
_TEXT = {"kmeans": "K-means", "spectral": "SC", "d2": "D2", "pd2": "PD2", "lot": "DDSC-LOT"}
_GANS = {"none": ("WGAN-GP", "none"), "mmd": ("SMMDGAN", "spectral"), "mrd": ("SMRDGAN", "batch")}
_CHOICES = ("words", "weights", "edges", "embedding", "gamma", "pairs", "tau")
RENAMED_ROWS = {"DDSC-MRD as printed": "DDSC-MRD, dense graph and sums"}  # by their names in 0.3.0


def rows(experiment: str | None, configs: list[Settings]) -> list[str]:
    """Version 0.1.0 stored no rows. These are the ones that its tables gave to such runs."""
    if experiment != "table1-choices":
        return [*map(_row, configs)]
    # Each run changes one setting, so the commonest values are the recipe.
    tasks = [config["task"] for config in configs]
    recipe = {key: mode(task.get(key) for task in tasks) for key in _CHOICES if tasks}
    changes = ([f"{k}={task.get(k)}" for k in recipe if task.get(k) != recipe[k]] for task in tasks)
    return [", ".join(["DDSC-MRD", *(change or [f"tau={recipe['tau']}"])]) for change in changes]


def _row(config: Settings) -> str:
    task, option = config["task"], config["names"]["distance"]
    name = _DISTANCES.get(option, option)
    match task:
        case {"method": method, "words": _} if method in _TEXT:
            return _TEXT[method]
        case {"words": words, "weights": weights, "tau": tau}:
            if option != "mrd" or config["budget"]["name"] == "paper":
                return f"DDSC-{name}"
            if tau is None and config["distance"]["reduction"] == "sum":
                return RENAMED_ROWS["DDSC-MRD as printed"]
            return "DDSC-MRD" + (", 16 words" if (words, weights) == (16, "none") else "")
        case {"normalisation": chosen}:
            name, usual = _GANS.get(option, (f"Scaled {name}", chosen))
            return name + (f", normalisation={chosen}" if chosen != usual else "")
        case {"conditional": conditional}:
            return name + (", class-conditional" if conditional else "")
        case {"method": method, "feature_norm": norm, "batch_norm": batch_norm}:
            name = name if method == "distance" else method.upper()
            if norm is not None:
                name = f"{'Equation 8' if name == 'Source only' else name}, R = {norm:g}"
            return name + (" with BN" if batch_norm else "")
        case {"sizes": _} | {"sigmas": _}:
            return ""
    return name
