"""Hydra configs, installed as the package `mrd.conf`, and the resolvers that they may use."""

import re
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from mrd._core.paths import expanded

# Slurm's options that would clash with the one by which we ask for each resource.
_OTHER_WAYS = {
    "cores": ("cpus_per_gpu",),
    "gpus": ("gres", "gpus", "gpus_per_task"),
    "memory_gb": ("mem", "mem_per_cpu", "mem_per_gpu"),
}


def _node(value: Any) -> Any:
    """`--cfg job --resolve` takes no plain list or dictionary from a resolver."""
    return OmegaConf.create(value) if isinstance(value, list | dict) else value


def _class_name(root: DictConfig) -> str:
    return root.distance._target_.rpartition(".")[2] if root.distance else "none"


def _tuned(key: str, default: Any, *, _root_: DictConfig) -> Any:
    """${tuned:key,default} is from the task's `tuned` table: the distance's entry, else `any`."""
    default = OmegaConf.select(_root_, f"tuned.any.{key}", default=default)
    return _node(OmegaConf.select(_root_, f"tuned.{_class_name(_root_)}.{key}", default=default))


def _tuned_bandwidth(kernel: str, default: str, *, _root_: DictConfig) -> Any:
    """A task's bandwidth goes with the kernel that it was tuned for, and with no other."""
    is_the_tasks = _tuned("kernel", "Gaussian", _root_=_root_) == kernel
    return _tuned("bandwidth", default, _root_=_root_) if is_the_tasks else default


def _distance_name(without: str = "Source only", *, _root_: DictConfig) -> str:
    """As tables print it: MRD for distance=mrd, and a user's own under the name of its file."""
    if not _root_.distance:
        return without
    name = _class_name(_root_)
    choices = HydraConfig.get().runtime.choices if HydraConfig.initialized() else {}
    option = choices.get("distance", name)
    return name if _root_.distance._target_.lower() == f"mrd.{option}" else option


def _changes(*unsaid: str) -> str:
    """What the command line changes in the task or the distance, as in ", tau=20"."""
    overrides = HydraConfig.get().overrides.task if HydraConfig.initialized() else []
    found = map(re.compile(r"\+*(?:task|distance|tuned)(?:[./](.+)|=\{(.+)\})").match, overrides)
    changes = (match[1] or match[2].replace(":", "=") for match in found if match)
    return "".join(f", {change}" for change in changes if change.split("=")[0] not in unsaid)


def _budget_file(*, _root_: DictConfig) -> str:
    """For a task's defaults list, where the root holds the options chosen so far."""
    groups = "budget/values@by_name", "budget/values", "budget"
    return next(filter(None, map(_root_.get, groups)), "cpu")


def _per_budget(smoke: Any, cpu: Any, paper: Any, *, _root_: DictConfig) -> Any:
    """For users' configs: ${per_budget:a,b,c} is a at smoke, c at paper, and else b."""
    return _node({"smoke": smoke, "paper": paper}.get(_root_.budget.name, cpu))


def _needs(resource: str, *, _root_: DictConfig, _parent_: DictConfig) -> Any:
    """For Slurm: what the budget needs, unless the user has asked for that in another way."""
    if resource == "cores" and _root_.get("threads"):
        return _root_.threads
    said = [key for key in _OTHER_WAYS[resource] if _parent_.get(key)]
    said += {*_OTHER_WAYS[resource]} & {*(_parent_.get("additional_parameters") or ())}
    on_cpu = resource == "gpus" and _root_.get("device") == "cpu"
    return None if said or on_cpu else OmegaConf.select(_root_, f"needs.{resource}")


def _expanded(path: Any) -> str:
    """For the folders that Hydra makes, since it takes `~` for a name."""
    return str(expanded(str(path)))


for resolver in (
    _expanded,
    _tuned,
    _tuned_bandwidth,
    _distance_name,
    _changes,
    _budget_file,
    _needs,
    _per_budget,
):
    OmegaConf.register_new_resolver(resolver.__name__.lstrip("_"), resolver, replace=True)
