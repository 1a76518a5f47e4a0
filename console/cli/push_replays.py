"""What `airscript push --dry-run --replay` prints of one function's or library's replay."""

from console.cli.printing import counted, one_line
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import JsonObject

MOST_GROUPS = 5
MOST_CHARACTERS = 120


def print_replay(replay: JsonObject) -> None:
    """Prints the summary, then the new failures, and then the commonest of the other differences."""
    print(one_line(f"{replay['name']}: {replay['summary']}"))
    groups = sorted(replay["groups"], key=lambda group: (not _newly_fails(group), -group["count"]))
    for group in groups[:MOST_GROUPS]:
        _print_group(group)
    if len(groups) > MOST_GROUPS:
        print(f"  And {counted(len(groups) - MOST_GROUPS, 'other group')} of like calls.")


def _newly_fails(group: JsonObject) -> bool:
    return group["verdict"] == "fails" and not group["as_saved"]


def _print_group(group: JsonObject) -> None:
    print(one_line(f"  {counted(group['count'], 'call')} of {group['function']}: {group['title']}"))
    if group["as_saved"]:
        print("    This is so without the push too.")
    print(one_line(f"    run     {group['run_ids'][0]}"))
    texts = [each for each in group["differences"] if each["before"] or each["after"]]
    # A failure's title says it all.
    if texts and group["verdict"] not in ("fails", "other_failure"):
        before, after = _from_the_difference(texts[0]["before"] or "", texts[0]["after"] or "")
        print(one_line(f"    before  {shorten(before, MOST_CHARACTERS)}"))
        print(one_line(f"    after   {shorten(after, MOST_CHARACTERS)}"))


def _from_the_difference(before: str, after: str) -> tuple[str, str]:
    """Cuts a long start that two texts share, so that what is shown of them differs."""
    shared = 0
    while shared < min(len(before), len(after)) and before[shared] == after[shared]:
        shared += 1
    start = shared - MOST_CHARACTERS // 3
    if start <= 0:
        return before, after
    return f"…{before[start:]}", f"…{after[start:]}"
