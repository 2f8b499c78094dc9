"""Hydra configs, installed as the package `mrd.conf`, and the resolvers that they may use."""

from itertools import product
from typing import Any

from omegaconf import DictConfig, OmegaConf, __version__

from mrd._core.options import expanded
from mrd.store.records import direction

# Slurm's options that would clash with the one by which we ask for each resource.
_OTHER_WAYS = {
    "cores": ("cpus_per_gpu",),
    "gpus": ("gres", "gpus", "gpus_per_task"),
    "memory_gb": ("mem", "mem_per_cpu", "mem_per_gpu"),
}


def _node(value: Any) -> Any:
    """`--cfg job --resolve` takes no plain list or dictionary from a resolver."""
    return OmegaConf.create(value) if isinstance(value, list | dict) else value


def _tuned(key: str, default: Any, *, _root_: DictConfig) -> Any:
    """${tuned:key,default} is the value of `key` for the chosen distance.

    Two tables may hold it, each under the name of the distance's class or under `any`. `recipe`
    has the settings of a task or a row. `tuned` has changes to those, by a budget or by the user.
    """
    distance = str(OmegaConf.select(_root_, "distance._target_", default="none"))
    for table, entry in product(["recipe", "tuned"], ["any", distance.rpartition(".")[2]]):
        default = OmegaConf.select(_root_, f"{table}.{entry}.{key}", default=default)
    return _node(default)


def _tuned_bandwidth(kernel: str, default: str, *, _root_: DictConfig) -> Any:
    """A task's bandwidth goes with the kernel that it was tuned for, and with no other."""
    is_the_tasks = _tuned("kernel", "Gaussian", _root_=_root_) == kernel
    return _tuned("bandwidth", default, _root_=_root_) if is_the_tasks else default


def _per_budget(smoke: Any, cpu: Any, paper: Any, *, _root_: DictConfig) -> Any:
    """${per_budget:a,b,c} is a at smoke, c at paper, and else b."""
    return _node({"smoke": smoke, "paper": paper}.get(_root_.budget.name, cpu))


def _ours(*rows: str, _root_: DictConfig) -> str:
    """After a paper's rows, ${ours:a,b} adds a and b, unless `our_rows` is false."""
    return "".join(f",{row}" for row in rows if _root_.our_rows)


def _better(objective: Any) -> Any:
    """${better:ami} is "maximize", as Optuna puts it. A list of metrics gives a list."""
    if OmegaConf.is_list(objective):
        return _node([*map(_better, objective)])
    return "maximize" if direction(str(objective)) > 0 else "minimize"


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


# OmegaConf 2.4 renamed this method.
_register = getattr(
    OmegaConf, "register_resolver" if __version__ >= "2.4" else "register_new_resolver"
)
for resolver in (_tuned, _tuned_bandwidth, _per_budget, _ours, _better, _needs, _expanded):
    _register(resolver.__name__.lstrip("_"), resolver, replace=True)
