"""Version 0.1.0 stored no rows. This gives its records the ones that its tables gave them."""

from statistics import mode
from typing import Any

Config = dict[str, Any]

_DISTANCES = {"none": "Source only", "wasserstein": "Wasserstein", "sinkhorn": "Sinkhorn"}
_DISTANCES |= {"mmd": "MMD", "mrd": "MRD", "rsd": "RSD", "geodesic": "Geodesic"}
_TEXT = {"kmeans": "K-means", "spectral": "SC", "d2": "D2", "pd2": "PD2", "lot": "DDSC-LOT"}
_GANS = {"none": ("WGAN-GP", "none"), "mmd": ("SMMDGAN", "spectral"), "mrd": ("SMRDGAN", "batch")}
_CHOICES = ("words", "weights", "edges", "embedding", "gamma", "pairs", "tau")


def rows(experiment: str | None, configs: list[Config]) -> list[str]:
    if experiment != "table1-choices":
        return [*map(_row, configs)]
    # Each run changes one setting, so the commonest values are the recipe.
    tasks = [config["task"] for config in configs]
    recipe = {key: mode(task.get(key) for task in tasks) for key in _CHOICES if tasks}
    changes = ([f"{k}={task.get(k)}" for k in recipe if task.get(k) != recipe[k]] for task in tasks)
    return [", ".join(["DDSC-MRD", *(one or [f"tau={recipe['tau']}"])]) for one in changes]


def _row(config: Config) -> str:
    task, option = config["task"], config["names"]["distance"]
    name = _DISTANCES.get(option, option)
    match task:
        case {"method": method, "words": _} if method in _TEXT:
            return _TEXT[method]
        case {"words": words, "weights": weights, "tau": tau}:
            if option != "mrd" or config["budget"]["name"] == "paper":
                return f"DDSC-{name}"
            if tau is None and config["distance"]["reduction"] == "sum":
                return "DDSC-MRD as printed"
            return "DDSC-MRD" + ", 16 words" * ((words, weights) == (16, "none"))
        case {"normalisation": chosen}:
            name, usual = _GANS.get(option, (f"Scaled {name}", chosen))
            return name + f", normalisation={chosen}" * (chosen != usual)
        case {"conditional": conditional}:
            return name + ", class-conditional" * conditional
        case {"method": method, "feature_norm": norm, "batch_norm": batch_norm}:
            name = name if method == "distance" else method.upper()
            if norm is not None:
                name = f"{'Equation 8' if name == 'Source only' else name}, R = {norm:g}"
            return name + " with BN" * batch_norm
        case {"sizes": _} | {"sigmas": _}:
            return ""
    return name
