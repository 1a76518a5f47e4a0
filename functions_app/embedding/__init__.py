"""The model that turns a text into a vector, for search by meaning.

Its libraries are the extra `meaning`. This module and `files.py` can be imported without them.
"""

import atexit
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functions_app.embedding.model import Model

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
NOT_INSTALLED = (
    "Search by meaning needs the extra [meaning]. Install the console again with it, "
    "as in pip install '.[meaning]' in its clone, and restart the server."
)

# Python ends a background thread as it exits, and that aborts the process if the thread is in onnxruntime.
_loading = threading.Lock()
atexit.register(_loading.acquire, timeout=30)


class ModelError(Exception):
    """Why a model cannot be used, in sentences for a platform admin."""


def is_installed() -> bool:
    return all(find_spec(library) for library in LIBRARIES)


def load_model(name: str, downloads: Path) -> "Model":
    """Loads a folder's model or a hub's, which is first fetched into `downloads` unless it is there."""
    if not is_installed():
        raise ModelError(NOT_INSTALLED)
    # The libraries read these as they are imported. Unless told not to, two of them report to their makers.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_XET_CACHE", str(downloads / ".transfers"))
    from functions_app.embedding.files import cause_of, model_folder

    folder = model_folder(name, downloads)
    try:
        with _loading:
            from functions_app.embedding.model import Model

            return Model(folder)
    except ModelError:
        raise
    except Exception as error:
        # The libraries' errors have no narrower class in common.
        message = f"The model in {folder} cannot be loaded: {cause_of(error)}."
        if folder.is_relative_to(downloads):
            message += " Delete that folder to have it downloaded again."
        raise ModelError(message) from None
