"""Image backbones from timm, with shortcuts for small maps that change no output.

At 32 pixels ResNet's last two stages see maps of 2×2 and 1×1, where most of a kernel meets padding.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError
from torch import Tensor, nn

from mrd._core.errors import UserError
from mrd._core.options import check_flag, expanded

WEIGHTS = "model.safetensors"


def check_weights_path(path: object) -> None:
    if path is not None and not str(path).endswith(".safetensors"):
        raise ValueError("path must be a .safetensors file; pickled weights are never opened")


class Encoder(nn.Module):
    """RGB images in [0, 1] to pooled features."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        settings = timm.data.resolve_model_data_config(model)
        for name, values in {"mean": settings["mean"], "deviation": settings["std"]}.items():
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.model((images - self.mean) / self.deviation)

    def split_off_classifier(self) -> nn.Module:
        classifier = self.model.get_classifier()
        self.model.reset_classifier(0)
        return classifier

    def split_off_last_stage(self) -> nn.Module:
        """Removes and returns the last stage and the pooling. The rest then gives their input."""
        if not isinstance(self.model, timm.models.ResNet):
            raise UserError(
                "task.last_stage needs a ResNet as the backbone. For another, set "
                "task.last_stage.steps=0."
            )
        model: Any = self.model
        stage = nn.Sequential(model.layer4, model.global_pool)
        model.layer4 = model.global_pool = nn.Identity()
        use_pointwise_products(stage)
        return stage


@dataclass(frozen=True)
class Backbone:
    """A timm model's name, with weights from the Hugging Face Hub, from `path`, or random."""

    name: str
    pretrained: bool = True
    path: str | None = None

    def __post_init__(self) -> None:
        check_flag(self.pretrained, "pretrained")
        if not timm.is_model(str(self.name)):
            raise ValueError(f"timm has no model {self.name!r}; try one such as resnet50.tv_in1k")
        check_weights_path(self.path)

    def describe(self) -> str:
        if self.path:
            return f"{self.name} with weights from {Path(str(self.path)).name}"
        return f"timm's {self.name}" + ("" if self.pretrained else " with random weights")

    def sources(self) -> tuple[Path, ...]:
        """The weights file, if any. One that was downloaded earlier needs no connection."""
        if self.path:
            return (expanded(str(self.path)),)
        if not self.pretrained:
            return ()
        try:
            repository = str(timm.get_pretrained_cfg_value(self.name, "hf_hub_id"))
            cached = try_to_load_from_cache(repository, WEIGHTS)
            return (
                Path(cached if isinstance(cached, str) else hf_hub_download(repository, WEIGHTS)),
            )
        except Exception as error:  # the Hub's client has no common base for its errors
            raise UserError(
                f"The weights of {self.name} could not be downloaded ({type(error).__name__}). "
                f"Save {WEIGHTS} from its page at huggingface.co/timm, and name it in the "
                "backbone's path option, or in mrd-compare's --weights."
            ) from error

    def build(self, image_size: int, *, classifier: bool = False) -> tuple[Encoder, int]:
        """The network, and the width of its features or, with its classifier, of its logits."""
        weights = self.sources()
        try:
            model = timm.create_model(
                self.name,
                pretrained=bool(weights),
                num_classes=None if classifier else 0,
                # Some models' own loaders expect the file that their authors published.
                pretrained_cfg_overlay={"file": str(weights[0]), "custom_load": False}
                if weights
                else None,
                **self._resizing(image_size),
            )
            encoder = Encoder(model).eval()
            return encoder, fit_to_size(encoder, image_size)
        except (SafetensorError, RuntimeError, AssertionError, TypeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise UserError(
                f"{self.describe()} does not load, or not for {image_size}-pixel images: {cause}"
            ) from error

    def _resizing(self, image_size: int) -> dict[str, Any]:
        """A transformer is built for one size, to which timm resamples its positions."""
        native = timm.get_pretrained_cfg(self.name, allow_unregistered=True)
        differs = native and native.fixed_input_size and native.input_size[-1] != image_size
        return {"img_size": image_size} if differs else {}


class WholeMap(nn.Module):
    """A padded 3×3 convolution of a 2×2 map, as one product: each output sees all four pixels."""

    taps: Tensor

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight = layer.weight
        self.side = 2 if layer.stride == (1, 1) else 1
        places = torch.tensor([0, 1, 3, 4])  # of the map's pixels, in a grid as wide as the kernel
        taps = 4 + places - places[: self.side**2, None]
        self.register_buffer("taps", taps.flatten(), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        pixels = maps.permute(0, 2, 3, 1).flatten(1)
        by_tap = self.weight.permute(0, 2, 3, 1).flatten(1, 2)
        matrix = by_tap.index_select(1, self.taps).view(-1, pixels.shape[1])
        outputs = nn.functional.linear(pixels, matrix).unflatten(1, (-1, self.side, self.side))
        return outputs.contiguous(memory_format=torch.channels_last)


class Pointwise(nn.Module):
    """A 1×1 convolution as a matrix product, whose gradient a CPU finds sooner in bfloat16."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias, self.stride = layer.weight, layer.bias, layer.stride

    def forward(self, maps: Tensor) -> Tensor:
        pixels = maps[:, :, :: self.stride[0], :: self.stride[1]].permute(0, 2, 3, 1)
        return nn.functional.linear(pixels, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


def use_pointwise_products(network: nn.Module) -> None:
    for name, layer in [*network.named_modules()]:
        if type(layer) is nn.Conv2d and _is_pointwise(layer):
            _replace(network, name, Pointwise(layer))


@torch.no_grad()
def fit_to_size(network: nn.Module, image_size: int) -> int:
    """Takes the shortcuts that hold at this size, and returns the width of the network's output."""
    sizes: dict[nn.Module, tuple[int, ...]] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes[layer] = inputs[0].shape[2:]

    layers = {name: layer for name, layer in network.named_modules() if _is_padded_3x3(layer)}
    hooks = [layer.register_forward_pre_hook(note) for layer in layers.values()]
    width = network(torch.zeros(1, 3, image_size, image_size)).shape[1]
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if sizes.get(layer) == (1, 1):
            layer.weight = nn.Parameter(layer.weight[..., 1:2, 1:2].clone())
            layer.kernel_size, layer.padding = (1, 1), (0, 0)
        elif sizes.get(layer) == (2, 2) and layer.groups == 1 and layer.bias is None:
            _replace(network, name, WholeMap(layer))
    return width


def _replace(network: nn.Module, name: str, layer: nn.Module) -> None:
    parent, _, child = name.rpartition(".")
    setattr(network.get_submodule(parent), child, layer)


def _is_pointwise(layer: nn.Conv2d) -> bool:
    return (layer.kernel_size, layer.padding, layer.groups) == ((1, 1), (0, 0), 1)


def _is_padded_3x3(layer: nn.Module) -> bool:
    return (
        type(layer) is nn.Conv2d
        and (layer.kernel_size, layer.padding, layer.dilation) == ((3, 3), (1, 1), (1, 1))
        and layer.stride in ((1, 1), (2, 2))
        and layer.padding_mode == "zeros"
    )
