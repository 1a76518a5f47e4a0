"""The default embedding model's place for tests, which may not download it. Run as a module, this does."""

import sys
from pathlib import Path

from functions_app.embedding import DEFAULT_MODEL, ModelError, load_model

DOWNLOADS = Path(sys.prefix) / "models"
FOLDER = DOWNLOADS / DEFAULT_MODEL.replace("/", "--")

if __name__ == "__main__" and not FOLDER.is_dir():
    try:
        load_model(DEFAULT_MODEL, DOWNLOADS)
    except ModelError as error:
        sys.exit(f"The tests of search by meaning will be skipped. {error}")
