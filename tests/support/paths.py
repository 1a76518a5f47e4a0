"""Where tests find files outside `tests/`."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
EXAMPLES = ROOT / "examples"
# Real tool definitions and API descriptions. They are not ours to publish, so tests skip without them.
CORPUS = ROOT.parent / "shared" / "corpus"
