"""Where a network runs, and in which precision."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mrd._core.inputs import check_choice

PRECISIONS = ("auto", "float32", "bfloat16")


class Compute(NamedTuple):
    device: torch.device
    bfloat16: bool = False

    @property
    def precision(self) -> str:
        return "bfloat16" if self.bfloat16 else "float32"

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def apply(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """The network's output in float32. Weights and losses stay in float32 too."""
        layout = torch.channels_last if inputs.ndim == 4 else torch.preserve_format
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            return network(inputs.to(self.device, memory_format=layout)).float()


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choices = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    check_choice(name, "device" if gpus else "PyTorch sees no GPU, so device", choices)
    return torch.device(name)


def choose_compute(device: torch.device, precision: str) -> Compute:
    """ "auto" is bfloat16 where the hardware has it. Emulated, it is many times slower."""
    if precision != "auto":
        return Compute(device, precision == "bfloat16")
    if device.type == "cuda":
        return Compute(device, torch.cuda.is_bf16_supported(including_emulation=False))
    return Compute(device, bool(torch.cpu.get_capabilities().get("avx512_bf16")))
