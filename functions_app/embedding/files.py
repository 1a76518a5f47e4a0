"""A model's files: which of them are needed, what they declare, and fetching them from the hub."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from functions_app.embedding import ModelError
from vault.keyfiles import locked

TOKENIZER = "tokenizer.json"
# The first that a model has is used. The quantised ones are a quarter of the size, and quicker.
NETWORKS = tuple(
    f"{folder}{name}.onnx"
    for name in ("model_quantized", "model_quint8_avx2", "model")
    for folder in ("onnx/", "")
)
# What sentence-transformers keeps beside a network. Each is optional.
POOLING = "1_Pooling/config.json"
LENGTH = "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"
MODULES = "modules.json"
# Enough for a passage of English. The time to embed a text grows faster than its length.
MOST_TOKENS = 256


class Declared(NamedTuple):
    """How a model's makers say that it is to be used."""

    # How the vectors of a text's tokens become one.
    pooling: str
    most_tokens: int
    query_prefix: str
    passage_prefix: str
    # Whether further layers follow the pooling.
    has_dense_layer: bool


def model_folder(name: str, downloads: Path) -> Path:
    """Gives the folder with the model's files. The hub is asked only for a model that is not yet here."""
    own = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own fails on an unknown user)
    if os.path.isdir(own):  # noqa: PTH112 (and this one on a folder that may not be entered)
        return own
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise ModelError(
            f"AIRSCRIPT_EMBEDDING_MODEL is {name}, which is neither a folder nor a name on the hub."
        )
    folder = downloads / name.replace("/", "--")
    try:
        if not folder.is_dir():
            _download_once(name, folder)
    except ModelError:
        raise
    except Exception as error:
        # The hub's client raises its own errors, its HTTP client's and the system's.
        raise ModelError(f"{name} could not be downloaded: {cause_of(error)}.") from None
    return folder


def _download_once(name: str, folder: Path) -> None:
    """Of the processes that want a model at once, one fetches it. Its folder appears only when whole."""
    folder.parent.mkdir(exist_ok=True)
    with locked(folder.parent / "downloading.lock"):
        if folder.is_dir():
            return
        draft = folder.with_name(f".{folder.name}")
        _download(name, draft)
        draft.rename(folder)


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download, model_info

    listing = model_info(name, timeout=30)
    offered = {file.rfilename for file in listing.siblings or ()}
    network = _network_among(offered, name)
    # A large network keeps its weights in a second file.
    wanted = {network, f"{network}_data", TOKENIZER, POOLING, LENGTH, PROMPTS, MODULES}
    for file in sorted(wanted & offered):
        hf_hub_download(name, file, revision=listing.sha, local_dir=folder)


def network_in(folder: Path) -> Path:
    present = [file for file in (*NETWORKS, TOKENIZER) if (folder / file).is_file()]
    return folder / _network_among(present, str(folder))


def _network_among(files: Collection[str], place: str) -> str:
    networks = [network for network in NETWORKS if network in files]
    if not networks:
        raise ModelError(f"{place} has no model.onnx or onnx/model.onnx. Choose a model in the ONNX format.")
    if TOKENIZER not in files:
        raise ModelError(f"{place} has no {TOKENIZER}.")
    return networks[0]


def declared_in(folder: Path) -> Declared:
    prompts = _read(folder / PROMPTS).get("prompts") or {}
    length = _read(folder / LENGTH).get("max_seq_length") or MOST_TOKENS
    return Declared(
        pooling=_pooling(_read(folder / POOLING)),
        most_tokens=min(length, MOST_TOKENS),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
        has_dense_layer=any(module["type"].endswith(".Dense") for module in _read(folder / MODULES)),
    )


def _pooling(config: dict[str, Any]) -> str:
    """Reads either way of writing it: `"pooling_mode": "cls"`, or `"pooling_mode_cls_token": true`."""
    if config.get("pooling_mode"):
        return str(config["pooling_mode"])
    chosen = [key.split("_")[2] for key, value in config.items() if key.startswith("pooling_mode_") and value]
    return " and ".join(chosen) or "mean"


def _read(file: Path) -> Any:
    if not file.is_file():
        return {}
    return json.loads(file.read_bytes())


def cause_of(error: Exception) -> str:
    """Gives a library's error as one line, without what may be secret in an address."""
    text = " ".join(str(error).split()) or type(error).__name__
    without_passwords = re.sub(r"(?<=://)[^/\s]*@", "", text)
    without_signatures = re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", without_passwords)
    return without_signatures[:400].rstrip(".")
