"""Opening a sentence-transformers model, from a folder or by its name on the Hugging Face Hub."""

import hashlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache

from mrd._core.errors import UserError, reason
from mrd._core.options import expanded

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAFE_TWINS = {
    "pytorch_model*.bin": ("model.safetensors", "model.safetensors.index.json"),
    "adapter_model.bin": ("adapter_model.safetensors",),
}
# Weights in other formats, among them the pickles.
NOT_DOWNLOADED = [f"*.{kind}" for kind in ("bin", "pt", "pth", "ckpt", "h5", "msgpack", "ot")]
NOT_DOWNLOADED += ["*.onnx*", "*.gguf", "onnx/*", "openvino/*", "coreml/*"]


class NoEncoder(UserError):
    """The model cannot be found or opened."""


def as_folder(name: str) -> Path | None:
    folder = expanded(name)
    return folder.resolve() if name and folder.is_dir() else None


def load(name: str, device: str | None, revision: str | None = None) -> Any:
    """A model that was downloaded earlier needs no connection. None of its own code is run."""
    if not (folder := as_folder(name)) and (name[:1] in "./~" or Path(name).exists()):
        raise NoEncoder(f"The encoder {name!r} is not a folder, or a model's name.")
    if folder and revision:
        raise UserError(f"The encoder {name!r} is a folder, which has no revision.")
    try:
        if folder:
            return _open(folder, device)
        repository = name if "/" in name else f"sentence-transformers/{name}"
        if isinstance(
            path := try_to_load_from_cache(repository, "modules.json", None, revision), str
        ):
            with suppress(Exception):  # An earlier download may have been cut short.
                return _open(Path(path).parent, device)
        folder = Path(
            snapshot_download(repository, revision=revision, ignore_patterns=NOT_DOWNLOADED)
        )
        if not any(folder.rglob("*.safetensors")):
            raise UserError(f"The encoder {name!r} has no safetensors. A pickle is never opened.")
        return _open(folder, device)
    except UserError:
        raise
    except Exception as error:  # the Hub's client and the loaders have no common base for theirs
        what = "does not load" if folder else "is no folder, and could not be downloaded"
        raise NoEncoder(f"The encoder {name!r} {what}: {reason(error)[:300]}") from error


def _open(folder: Path, device: str | None) -> Any:
    from sentence_transformers import SentenceTransformer  # takes seconds to import
    from transformers.utils import logging

    _refuse_pickles(folder)
    with ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([]))  # building a network draws random numbers
        if logging.is_progress_bar_enabled():  # only a download is worth a bar
            logging.disable_progress_bar()
            stack.callback(logging.enable_progress_bar)
        return SentenceTransformer(str(folder), device=device, local_files_only=True)


def _refuse_pickles(folder: Path) -> None:
    """The loaders prefer safetensors, so a pickle beside one does no harm."""
    for pickled, safe in SAFE_TWINS.items():
        for path in folder.rglob(pickled):
            if not any((path.parent / name).exists() for name in safe):
                raise UserError(
                    f"{path} is a pickle, which is never opened. If you trust it, convert it with "
                    "SentenceTransformer(folder).save(new_folder)."
                )


def fingerprint(model: Any) -> bytes:
    """A hash of all that decides the model's output: its weights, vocabulary and settings."""
    vocabulary = sorted(model.tokenizer.get_vocab().items()) if has_offsets(model) else []
    prompt = model.prompts.get(model.default_prompt_name)
    settings = model, model.max_seq_length, model.truncate_dim, prompt, vocabulary
    digest = hashlib.sha256(ascii(settings).encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.digest()


def has_offsets(model: Any) -> bool:
    """Whether its tokeniser says where in the text each token lies."""
    return bool(getattr(getattr(model, "tokenizer", None), "is_fast", False))
