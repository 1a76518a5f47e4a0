import pytest

from functions_app.formats.yaml.entries import append_entry
from functions_app.formats.yaml.source import MAX_PROBLEMS
from functions_app.limits import limits
from tests.support.yaml_samples import TRACK, builtin, entry, fixed, places, read

FLOW = "{name: a, description: b, args: [], execution: {type: builtin, operation: end_call}}"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TRACK.replace("\n", "\r\n"),
        TRACK.replace("  ", "\t"),
        TRACK.replace("    ", "\t"),
        TRACK.replace(": ", ":\t").replace("- ", "-\t"),
        TRACK.replace("\n", " \t\n"),
        TRACK.replace("# Parcels", "---") + "...\n",
        TRACK + "---\n",
        TRACK.rstrip(),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    assert read(text) == (read(TRACK)[0], [])


@pytest.mark.parametrize("text", ["", "# later\n", "---\n", "[]", "--- []\n# none\n"])
def test_a_file_with_nothing_in_it_declares_nothing(text):
    assert read(text) == ([], [])


@pytest.mark.parametrize("typed", ["no", "0123", "1.10", "+441234567890", "null", "12:30", "Zürich 東京 😀"])
def test_text_is_kept_as_typed(typed):
    [declared], _ = read(TRACK.replace("Find a parcel.", typed).replace(" {}", f"\n      X-Version: {typed}"))
    assert (declared.definition.description, declared.execution.headers) == (typed, {"X-Version": typed})


@pytest.mark.parametrize(
    ("right", "wrong", "line", "cause"),
    [
        ("Find a parcel.", "Find: a parcel", 3, "colon"),
        ("Find a parcel.", "Find these:", 3, "colon"),
        ("Find a parcel.", "\u201cFind: it\u201d", 3, "Curly quotes"),
        ("Find a parcel.", "@home", 3, "the @"),
        ("Find a parcel.", "*Always* ask", 3, "the *"),
        ("Find a parcel.", "!urgent ask", 3, "starts with !"),
        ("Find a parcel.", '"Find" it', 3, "quotes end before"),
        ("Find a parcel.", "'It's here'", 3, "quotes end before"),
        ("Find a parcel.", '"Find it', 3, "never closed"),
        ("Find a parcel.", '"C:\\data"', 3, "backslash"),
        ("Find a parcel.", "Find\x07", 3, "U+0007"),
        ("Find a parcel.", '"\\0"', 3, "no character"),
        ("Find a parcel.", "*nowhere", 3, "anchor"),
        ("Find a parcel.", "&loop [*loop]", 3, "anchor"),
        ("{}", "{A: b", 12, "bracket"),
        (" {}", "\n      X-Id: {{id}}", 13, "{{name}}"),
        ("    method", "   method", 11, "indentation"),
        ("    method", "\xa0\xa0\xa0\xa0method", 11, "no-break"),
        ("    method", "\t\t\t\tmethod", 11, "tabs"),
        ("method: ", "method:\xa0", 11, "no-break"),
        ("# Parcels", "// Parcels", 1, "comment"),
        ("# Parcels", "```yaml", 1, "pasting"),
        ("# Parcels", "functions:", 1, "must be a list"),
        ("4000\n", "4000\n=======\n", 14, "merge conflict"),
        ("4000\n", "4000\n---\n- name: b\n", 15, "second document"),
        ("    method", "    url: https://example.com\n    method", 11, "on line 10 and on line 11"),
    ],
)
def test_a_slip_is_named_on_its_line(right, wrong, line, cause):
    declared, [problem] = read(TRACK.replace(right, wrong))
    assert (declared, problem.line) == ([], line)
    assert cause in problem.message


def test_a_colon_in_a_description_is_mended_by_quoting():
    text = TRACK.replace("Find a parcel.", '😀 Say: "hello"')
    [declared], _ = read(fixed(text, read(text)[1][0].fix))
    assert declared.definition.description == '😀 Say: "hello"'


def test_a_comma_between_braces_is_named():
    [problem] = read("- " + FLOW.replace("description: b", "description: b, if any"))[1]
    assert "comma" in problem.message


def test_tabs_whose_width_changes_the_meaning_are_refused():
    text = TRACK.replace(" Find a parcel.", " |\n    Find\n    a parcel.")
    assert read(text.replace("  ", "\t")) == read(text)
    assert places(read(text.replace("  args", "\targs"))[1]) == [(6, 1, "yaml_tabs")]


def test_anchors_and_merges_work_and_own_keys_win():
    more = "- <<: *all\n  name: other\n  execution: {<<: [*http], method: PUT}\n"
    text = TRACK.replace("- name: track", "- &all\n  name: track").replace("execution:", "execution: &http")
    declared, problems = read(text + more)
    assert problems == []
    assert [(each.definition.name, each.execution.method) for each in declared] == [
        ("track", "GET"),
        ("other", "PUT"),
    ]
    declared, problems = read(text.replace("4000", "4") + more)
    assert (declared, [problem.code for problem in problems]) == ([], ["bad_timeout"])


def test_aliases_that_expand_to_gigabytes_are_refused():
    levels = "".join(f"- &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
    assert [problem.code for problem in read("- &a0 ha\n" + levels)[1]] == ["too_big"]


def test_size_and_nesting_hold_at_their_limits():
    assert read("#" * limits().file_bytes) == ([], [])
    assert places(read("#" * (limits().file_bytes + 1))[1]) == [(1, 1, "too_big")]
    assert places(read("[" * 64 + "]" * 64)[1]) == [(1, 2, "wrong_type")]
    assert places(read("[" * 65 + "]" * 65)[1]) == [(1, 65, "too_deep")]
    assert read("[" * 100_000)[1][0].code == "too_deep"
    assert read(f"- &a {'[' * 40}{']' * 40}\n- {'[' * 24}*a{']' * 24}")[1][0].code == "too_deep"


def test_an_endless_list_of_problems_is_cut_short():
    assert len(read("- a\n" * 2000)[1]) == MAX_PROBLEMS + 1


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("", ""),
        ("# mine", "# mine"),
        ("[]\n", ""),
        ("# above\n---\n[] # beside\n# below\n", "# beside"),
        (TRACK, TRACK),
        (TRACK.rstrip(), TRACK),
        (TRACK + "# end\n...\n", TRACK + "# end\n"),
        (TRACK.replace("  ", "\t"), TRACK.replace("  ", "\t")),
        (f"  - {FLOW}\n", FLOW),
        (f"[{FLOW},] # one\n", FLOW),
    ],
)
def test_an_entry_is_appended_and_the_rest_stays_as_typed(text, kept):
    added = entry(name="no", description="Say: 1.10\n\u201cok\u201d", execution=builtin("end_call"))
    longer = append_entry(text, added)
    declared, problems = read(longer)
    assert (problems, declared[:-1], kept in longer) == ([], read(text)[0], True)
    assert (declared[-1].definition.name, declared[-1].definition.description) == ("no", added["description"])
