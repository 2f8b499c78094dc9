"""Where a network runs, and in which precision."""

import logging
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mrd._core.options import check_choice

log = logging.getLogger(__name__)

Precision = Literal["auto", "float32", "bfloat16"]


class Compute(NamedTuple):
    device: torch.device
    bfloat16: bool = False

    @property
    def precision(self) -> str:
        return "bfloat16" if self.bfloat16 else "float32"

    @property
    def tf32(self) -> list[str]:
        """The operations whose float32 inputs the GPU rounds to ten bits, by PyTorch's settings."""
        if self.device.type != "cuda" or torch.cuda.get_device_capability(self.device) < (8, 0):
            return []
        backends: Any = torch.backends
        if not hasattr(backends.cudnn, "conv"):  # before PyTorch 2.9
            flags = {"convolutions": backends.cudnn, "matrix products": backends.cuda.matmul}
            return [name for name, backend in flags.items() if backend.allow_tf32]
        settings = {"convolutions": backends.cudnn.conv, "matrix products": backends.cuda.matmul}
        return [name for name, backend in settings.items() if backend.fp32_precision == "tf32"]

    @property
    def gpu(self) -> str | None:
        return torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else None

    def describe(self) -> str:
        text = f"{self.device}{f' ({self.gpu})' if self.gpu else ''} in {self.precision}"
        return f"{text}, with TF32 in {' and '.join(self.tf32) or 'nothing'}" if self.gpu else text

    def send(self, tensor: Tensor) -> Tensor:
        """Moves a tensor to the device. From pinned memory, the copy need not wait for the GPU."""
        if self.device.type == "cuda" and tensor.is_cpu:
            # Pinning keeps the strides, so it fails where elements share memory, as after `expand`.
            return tensor.contiguous().pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def take(self, table: Tensor, rows: np.ndarray) -> Tensor:
        """Some rows of a table on the CPU, on the device."""
        return self.send(table.index_select(0, torch.from_numpy(rows)))

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def apply(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """The network's output in float32. Weights and losses stay in float32 too."""
        layout = torch.channels_last if inputs.ndim == 4 else torch.preserve_format
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            return network(self.send(inputs).to(memory_format=layout)).float()


def choose_device(name: str) -> torch.device:
    # The driver counts GPUs even where this build of PyTorch cannot start on them.
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name != "cpu" and gpus and not torch.cuda.is_available():
        gpus = []
        log.warning(
            "There is a GPU, but PyTorch's build for CUDA %s cannot use it. Update the driver, or "
            "install a build for an older CUDA from pytorch.org.",
            torch.version.cuda,
        )
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    choices = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    check_choice(name, "device" if gpus else "PyTorch sees no GPU, so device", choices)
    return torch.device(name)


def processor() -> Mapping[str, Any]:
    """The processor's capabilities, among them its `cpu_name` and whether it has `avx512_bf16`."""
    if hasattr(torch.cpu, "get_capabilities"):
        return torch.cpu.get_capabilities()
    from llvmlite import binding  # an older PyTorch does not say

    has_bfloat16 = binding.get_host_cpu_features().get("avx512bf16")
    return {"cpu_name": binding.get_host_cpu_name(), "avx512_bf16": has_bfloat16}


def choose_compute(device: torch.device, precision: str) -> Compute:
    """ "auto" is bfloat16 where the hardware has it. Emulated, it is many times slower."""
    if precision != "auto":
        bfloat16 = precision == "bfloat16"
    elif device.type == "cuda":
        with torch.cuda.device(device):  # The question is about the current one.
            bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        bfloat16 = bool(processor().get("avx512_bf16"))
    compute = Compute(device, bfloat16)
    log.info("Running on %s", compute.describe())
    return compute
