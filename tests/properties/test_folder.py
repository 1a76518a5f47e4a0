"""A whole service comes back the same from a checkout, whatever system that was made on.

tests/formats/service/test_folder.py tries harder on a single agent's config.yaml.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given
from hypothesis import strategies as st

from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import AgentSpec, StepSpec
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.formats.service.disk import load_files
from functions_app.formats.service.folder import Folder, read_folder, write_folder
from functions_app.formats.service.variables import Withheld
from functions_app.problems import has_errors
from tests.support.seeded import seeded
from tests.support.yaml_entries import builtin

AWKWARD = [
    "no",
    "~",
    "1.10",
    "é",
    "東京",
    "😀",
    " ",
    "\t",
    ": ",
    " #",
    "- ",
    "'",
    '"',
    "\\",
    "“",
    "{",
    "&a",
    "\xa0",
]
LINES = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
TEXTS = st.lists(LINES, max_size=3).map("\n".join)
VALUES = (
    TEXTS | st.text("a \r\n\x85\u2028\ufeff\x1b", max_size=5) | TEXTS.map(lambda text: f"{text} word" * 30)
)
LABELS = LINES.map(lambda text: " ".join(text.split())).filter(bool)
NAMES = st.sampled_from(["a", "null", "On", "_b-2", "tests", "functions", "x" * 64])
SLUGS = st.sampled_from(["a", "no", "007", "b-2", "steps", "agents", "functions"])


@st.composite
def pairs(draw):
    name, comment = draw(NAMES), draw(LINES)
    code = f"# {comment}\nasync def run(air):\n\tair.reply_to_llm({draw(TEXTS)!r})" + draw(
        st.text("\n", max_size=2)
    )
    definition = json.dumps({"name": name, "description": f"About {comment}"}, ensure_ascii=False, indent=1)
    return Pair(name, code, definition, draw(st.sampled_from(["", f"- name: t # {comment}\n\n"])))


def yaml_files(function):
    return st.builds("# {}\n{}".format, LINES, st.sampled_from(["[]", builtin(function, "end_call")]))


@st.composite
def folders(draw):
    own = sorted(draw(st.lists(pairs(), max_size=3, unique_by=lambda pair: pair.name)), key=lambda p: p.name)
    libraries = draw(st.dictionaries(st.sampled_from(["a", "lib", "functions"]), LINES, max_size=2))
    own += [Pair(f"lib.{name}", f"# {comment}\n") for name, comment in sorted(libraries.items())]
    attached = st.lists(NAMES, max_size=2, unique=True).map(tuple)
    steps = st.builds(StepSpec, SLUGS, TEXTS, st.just(()), yaml_files("leave"))
    agents = st.builds(
        AgentSpec,
        SLUGS,
        LABELS,
        TEXTS,
        st.sampled_from(["UTC", "Europe/Zurich", "Etc/GMT+1"]),
        attached,
        st.just("") | yaml_files("hang_up"),
        st.lists(steps, max_size=2, unique_by=lambda step: step.slug).map(tuple),
    )
    specs = sorted(draw(st.lists(agents, max_size=2, unique_by=lambda a: a.slug)), key=lambda a: a.slug)
    variables = st.dictionaries(
        LABELS | st.just("max_tokens"), VALUES | st.sampled_from(Withheld), max_size=3
    )
    return Folder(tuple(own), tuple(specs), {spec.slug: draw(variables) for spec in specs}, draw(variables))


@seeded(40)
@given(folders(), st.sampled_from(["utf-8", "utf-8-sig"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_service_survives_a_zip_and_a_checkout(folder, encoding, line_end):
    files = write_folder(folder)
    assert unzip_files(zip_files(files)) == (files, [])
    with TemporaryDirectory() as directory:
        for name, text in files.items():
            (path := Path(directory, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding, newline=line_end)
        loaded, unread = load_files(Path(directory))
    again, problems = read_folder(loaded)
    assert (again, has_errors(unread + problems)) == (folder, False), problems
    assert write_folder(again) == files
