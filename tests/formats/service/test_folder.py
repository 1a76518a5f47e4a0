import stat
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.service.agent import AgentSpec, StepSpec
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.formats.service.disk import load_files
from functions_app.formats.service.folder import Folder, read_folder, write_folder
from functions_app.formats.service.transfer import read_transfer
from functions_app.limits import limits
from functions_app.problems import has_errors
from tests.support.yaml_samples import TRACK, places

CONFIG = "agents/desk/config.yaml"
TYPED = """\
# The front desk
name: no
steps:
  - greet
  - {slug: book, functions: [hello]}
transfer:
  enabled: yes
  to: +441234567890
  hours:
    mon: [09:00-17:00]
  closed: [2030-12-25]
variables:
  branch: 0123
  version: 1.10
"""
FILES = {
    CONFIG: TYPED,
    "agents/desk/functions.yaml": TRACK,
    "agents/desk/prompt.md": "Be brief.  \n\n",
    "agents/desk/steps/book/functions.yaml": "[] # none yet",
    "agents/desk/steps/greet/functions.yaml": "",
    "agents/desk/steps/greet/prompt.md": "Grüß Gott",
    "functions/hello.function": '{"name": "hello", "description": "Greets."}',
    "functions/hello.py": "async def run(air):\n    air.reply_to_llm('hello')\n",
}


def found(changes):
    files = {path: text for path, text in {**FILES, **changes}.items() if text is not None}
    return [(problem.file, problem.severity, problem.code) for problem in read_folder(files)[1]]


def zipped(*entries, method=ZIP_DEFLATED):
    buffer = BytesIO()
    with ZipFile(buffer, "w", method) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return buffer.getvalue()


def test_only_the_config_is_rewritten_and_its_values_stay_as_typed():
    folder, problems = read_folder(FILES)
    [agent] = folder.agents
    assert (problems, agent.name, [step.slug for step in agent.steps]) == ([], "no", ["greet", "book"])
    assert (agent.transfer.to, agent.transfer.hours) == ("+441234567890", {"mon": ("09:00-17:00",)})
    assert folder.variables == {"desk": {"branch": "0123", "version": "1.10"}}
    written = write_folder(folder)
    assert {**written, CONFIG: TYPED} == FILES
    assert read_folder(written) == (folder, [])


TEXTS = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12
) | st.sampled_from(
    [
        "no",
        "null",
        "~",
        "<<",
        "0123",
        "a: b",
        " #",
        "\u201cx\u201d",
        "\x85",
        "\u2028",
        "{{x}}",
        "- a",
        "a\n\n",
    ]
)
PROMPTS = TEXTS.filter(lambda text: "\r" not in text and not text.startswith("\ufeff"))
LINES = TEXTS.map(lambda text: " ".join(text.split())).filter(lambda text: text and text.isprintable())
SLUGS = st.sampled_from(["a", "null", "no", "007", "1e3", "b-2", "steps"])
STEPS = st.builds(StepSpec, SLUGS, PROMPTS, st.sampled_from([(), ("null", "On")]))
TRANSFERS = st.fixed_dictionaries(
    {"enabled": st.booleans(), "to": LINES}, optional={"hours": st.just({"sat": ["22:00-06:00"], "sun": []})}
).map(read_transfer)
AGENTS = st.builds(
    AgentSpec,
    SLUGS,
    LINES,
    PROMPTS,
    steps=st.lists(STEPS, unique_by=lambda step: step.slug, max_size=3).map(tuple),
    transfer=st.none() | TRANSFERS,
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(AGENTS, st.dictionaries(LINES.filter(lambda name: not is_secret_name(name)), TEXTS, max_size=4))
def test_any_agent_survives_a_folder_and_a_zip(agent, variables):
    folder = Folder((), (agent,), {agent.slug: variables})
    files, unread = unzip_files(zip_files(write_folder(folder)))
    again, problems = read_folder(files)
    assert (again, has_errors(unread + problems)) == (folder, False)
    assert write_folder(again) == files


def test_without_a_config_steps_count_in_name_order():
    [agent] = read_folder({path: text for path, text in FILES.items() if path != CONFIG})[0].agents
    assert (agent.name, agent.time_zone, [step.slug for step in agent.steps]) == (
        "desk",
        "UTC",
        ["book", "greet"],
    )


def test_a_secret_is_neither_read_nor_quoted():
    folder, [problem] = read_folder({CONFIG: "variables:\n  api_key: hunter2\n"})
    assert (places([problem]), folder.variables) == ([(2, 3, "secret_in_file")], {"desk": {}})
    assert "hunter2" not in repr(problem)


@pytest.mark.parametrize("file", [CONFIG, "service.yaml"])
@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("variables: {api_key: hunter2}", [("error", "secret_in_file")]),
        ("not_secret: {api_key: hunter2}", [("warning", "credential")]),
        ("not_secret: {max_tokens: 500}\nvariables: {database_dsn: sqlite}", []),
        ("secrets: {pin: hunter2}", [("error", "wrong_type")]),
        ("secrets:\n  - pin: hunter2", [("error", "wrong_type")]),
        ("secrets: [pin]\nvariables: {pin: hunter2}", [("error", "duplicate_variable")]),
        ("secrets: ['']", [("error", "bad_name")]),
        ("variabels: {pin: hunter2}", [("warning", "unknown_key")]),
        ("variables:\nsecrets:\n", []),
    ],
)
def test_variables_are_checked_alike_in_both_files(file, text, found):
    _, problems = read_folder({file: text})
    assert [(problem.severity, problem.code) for problem in problems] == found
    assert "hunter2" not in repr(problems)


@pytest.mark.parametrize("path", ["service.yml", "Service.yaml", "service.yaml.txt", "agents/service.yaml"])
def test_a_misnamed_service_file_is_warned_of(path):
    _, [problem] = read_folder({path: "variables: {shop: Leeds}"})
    assert (problem.severity, problem.code) == ("warning", "misplaced_file")


def test_every_mistake_in_a_config_is_on_its_line():
    text = TYPED.replace("greet", "gret").replace("17:00", "5pm").replace("12-25", "25-12")
    problems = read_folder({**FILES, CONFIG: text + "timezone: UTC\nfunctions: [a b]\n"})[1]
    assert [(each.line, each.severity, each.code) for each in problems] == [
        (4, "error", "unlisted_step"),
        (4, "error", "unknown_step"),
        (10, "error", "bad_transfer"),
        (11, "error", "bad_transfer"),
        (15, "warning", "unknown_key"),
        (16, "error", "bad_name"),
    ]


@pytest.mark.parametrize(
    ("passing", "failing", "code"),
    [
        ("name: " + "a" * 100, "name: " + "a" * 101, "too_long"),
        ("time_zone: Europe/Paris", "time_zone: Paris", "bad_time_zone"),
        ("transfer: {enabled: false}", "transfer: {enabled: true}", "bad_transfer"),
        ("transfer: {enabled: off}", "transfer: {enabled: maybe}", "bad_transfer"),
        ("transfer:", "transfer: {to: '1'}", "missing_field"),
        (f"variables: {{{'a' * 128}: b}}", f"variables: {{{'a' * 129}: b}}", "bad_name"),
        ("variables: {a: '[]'}", "variables: {a: []}", "wrong_type"),
        ("# nothing", "- a", "wrong_type"),
    ],
)
def test_config_rules_hold_at_their_boundaries(passing, failing, code):
    assert found({CONFIG: passing}) == []
    assert found({CONFIG: failing}) == [(CONFIG, "error", code)]


def test_files_outside_the_format_are_ignored():
    others = ["README.md", ".git/config", ".github/ci.yml", "config.yaml", "tools/deploy.py"]
    others += ["functions/notes.yaml", "agents/desk/notes.md", "functions/._hello.py"]
    assert found(dict.fromkeys(others, "\0")) == []


@pytest.mark.parametrize(
    ("path", "text", "severity", "code"),
    [
        ("agents/desk/functions.yml", "[]", "error", "misplaced_file"),
        ("agents/desk/Prompt.md.txt", "", "error", "misplaced_file"),
        ("agents/desk/greet/functions.yaml", "[]", "error", "misplaced_file"),
        ("Agents/desk/prompt.md", "", "error", "misplaced_file"),
        ("functions/old/hello.py", "", "warning", "misplaced_file"),
        ("agents/desk/steps/greet/functions.yaml", None, "error", "missing_file"),
        ("functions/hello.function", None, "error", "missing_file"),
        ("agents/Front Desk/prompt.md", "", "error", "bad_slug"),
        ("agents/../prompt.md", "", "error", "bad_path"),
        ("agents/desk/prompt.md", "H\0i\0", "error", "encoding"),
        ("functions/hello.py", "(", "error", "syntax"),
    ],
)
def test_near_misses_and_faults_are_named_by_their_path(path, text, severity, code):
    assert found({path: text}) == [(path, severity, code)]


def test_a_directory_gives_its_own_files_and_follows_no_link(tmp_path):
    for path, text in {**FILES, "README.md": "", "agents/b/config.yml": ""}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "agents/b/prompt.md").symlink_to(tmp_path / "README.md")
    (tmp_path / "agents/b/functions.yaml").write_text("# Café", encoding="cp1252")
    (tmp_path / "agents/c").symlink_to(tmp_path / "agents/desk")
    files, problems = load_files(tmp_path)
    assert files == FILES
    assert {problem.file: problem.code for problem in problems} == {
        "agents/b/config.yml": "misplaced_file",
        "agents/b/functions.yaml": "encoding",
        "agents/b/prompt.md": "bad_path",
        "agents/c": "bad_path",
    }


def test_a_written_zip_is_reproducible():
    data = zip_files(FILES)
    assert data == zip_files(dict(reversed(FILES.items())))
    assert {entry.date_time for entry in ZipFile(BytesIO(data)).infolist()} == {(1980, 1, 1, 0, 0, 0)}


@pytest.mark.parametrize(("top", "slash"), [("shop/", "/"), ("agents/", "/"), ("./", "/"), ("shop/", "\\")])
def test_a_wrapping_folder_and_a_macs_litter_are_tolerated(top, slash):
    entries = [((top + path).replace("/", slash), text) for path, text in FILES.items()]
    litter = [(top, ""), ("__MACOSX/shop/._a", b"\xff"), (".DS_Store", b"\xff"), (top + "logo.png", b"\xff")]
    assert unzip_files(zipped(*entries, *litter)) == (FILES, [])


def refusal(data):
    files, [problem] = unzip_files(data)
    assert files == {}
    return problem.message


@pytest.mark.parametrize("path", ["../a.py", "/etc/a", "agents/../../a", "..\\a", "C:\\a"])
def test_a_zip_with_a_path_that_escapes_is_refused(path):
    assert "leads out" in refusal(zipped((CONFIG, ""), (path, "")))


def test_other_unsafe_zips_are_refused():
    link = ZipInfo(CONFIG)
    link.external_attr = stat.S_IFLNK << 16
    encrypted = bytearray(zipped((CONFIG, "")))
    encrypted[encrypted.index(b"PK\1\2") + 8] |= 1
    assert "link" in refusal(zipped((link, "elsewhere")))
    assert "encrypted" in refusal(bytes(encrypted))
    assert "twice" in refusal(zipped((CONFIG, "a"), (f"./{CONFIG}", "b")))
    assert "unusual" in refusal(zipped((CONFIG, ""), method=ZIP_BZIP2))
    assert "damaged" in refusal(zip_files(FILES)[:-30])
    assert "no service" in refusal(zipped(("holiday.jpg", "")))


def test_a_zip_may_unpack_to_the_limit_and_no_further():
    padding = ("padding", bytes(limits().upload_bytes - 1))
    assert unzip_files(zipped(padding, (CONFIG, "#"))) == ({CONFIG: "#"}, [])
    assert "limit of 50 MB" in refusal(zipped(padding, (CONFIG, "##")))
