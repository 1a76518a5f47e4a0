"""Two users with two tabs each edit, rename, delete, customise, reset and merge in any order.

Everything typed is a comment with a number of its own, and so is each change of the global. The machine
acts through the pages alone, and reads the database only to judge.
"""

import re
from itertools import count

from django.db import transaction
from hypothesis import event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.merging import END, MIDDLE, START
from functions_app.formats.function.pair import Pair
from functions_app.models import Function, Revision
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair
from tests.support.seeded import seeded
from tests.support.tabs import Tab

GLOBAL, OWN, SPARE = "shared", "own", "spare"
names = st.sampled_from([GLOBAL, GLOBAL, OWN, SPARE])
tabs = st.integers(0, 3)
# The global's changes go at the top or the end, and so do the users': some merges conflict, and some do not.
at_the_top = st.booleans()


def marks(text, kind="typed"):
    return set(re.findall(rf"# ({kind} \d+)\b", text))


def with_line(code, line, at_top):
    return f"# {line}\n{code}" if at_top else f"{code}# {line}\n"


def but_for_the_name(revision):
    return revision.code, re.sub(r'"name": "\w+"', "", revision.definition)


class Editing(RuleBasedStateMachine):
    def __init__(self, cast):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.owner, self.people, self.service = cast.owner, [cast.editor, cast.admin], cast.admin.actor.scope
        self.platform, self.numbers = platform_actor(cast.owner.user), count()
        save_function(self.platform, pair=make_pair(GLOBAL))
        save_function(cast.admin.actor, pair=make_pair(OWN))
        self.tabs = [Tab(person, f"/functions/{GLOBAL}/") for person in self.people for _ in range(2)]
        self.typed = {person: set() for person in self.people}
        self.seen = {person: {but_for_the_name(self.live(GLOBAL))} for person in self.people}

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def live(self, name):
        function = find_function(self.service, name)
        return function and function.current

    def look(self, tab):
        """An editor shows a revision if it opens on all of its lines, as after a merge into it."""
        if tab.files is None:
            return
        live = self.live(name_of(tab))
        if set(live.code.splitlines()) <= set(tab.text.splitlines()):
            self.seen[tab.person].add(but_for_the_name(live))

    def editing(self, index):
        """Gives the tab, back in an editor if it had ended up elsewhere."""
        tab = self.tabs[index]
        if tab.files is None:
            self.open(index, GLOBAL)
        return tab

    @rule(index=tabs, name=names)
    def open(self, index, name):
        tab = self.tabs[index]
        self.look(tab.open(f"{tab.home}/functions/{name}/"))

    @rule(index=tabs)
    def reload(self, index):
        tab = self.editing(index)
        self.look(tab.reload())

    @rule(index=tabs, at_top=at_the_top)
    def type(self, index, at_top):
        tab, mark = self.editing(index), f"typed {next(self.numbers)}"
        tab.fill(with_line(tab.text, mark, at_top))
        self.typed[tab.person].add(mark)

    @rule(index=tabs, at_top=at_the_top, insists=st.booleans())
    def type_and_save(self, index, at_top, insists):
        self.type(index, at_top)
        self.save(index, insists)

    @rule(index=tabs, insists=st.booleans())
    def save(self, index, insists):
        tab = self.editing(index)
        name, seen = name_of(tab), self.seen[tab.person]
        before = self.live(name)
        if START in tab.text:
            event("kept both sides of a conflict")
            tab.fill(re.sub(f"^({START}|{MIDDLE}|{END})\n", "", tab.text, flags=re.MULTILINE))
        said = tab.save()
        if insists and "Save mine over it" in said:
            event("saved over a revision")
            seen.add(but_for_the_name(before))
            said = tab.save_over()
        after = self.live(name)
        assert said.startswith("Saved") == (after != before), said
        if after != before:
            assert after.code == tab.text
            assert but_for_the_name(before) in seen, "It replaced a revision that its author never saw."
            seen.add(but_for_the_name(after))
        elif not said:
            event("followed a rename")
            self.look(tab)

    @rule(index=tabs)
    def discard(self, index):
        tab = self.editing(index)
        self.typed[tab.person] -= marks(tab.text)
        self.look(tab.discard())

    @rule(index=tabs, name=names, new_name=names)
    def rename(self, index, name, new_name):
        self.tabs[index].person.send(f"/functions/{name}/rename/", name=new_name)

    @rule(index=tabs, name=names)
    def delete_or_reset(self, index, name):
        self.tabs[index].person.send(f"/functions/{name}/delete/")

    @rule(index=tabs, name=st.sampled_from([OWN, SPARE]))
    def create(self, index, name):
        self.tabs[index].person.send("/functions/-/new/", name=name, description=f"No. {next(self.numbers)}")

    @rule(index=tabs)
    def bring_back(self, index):
        deleted = (
            Function.objects.filter(service=self.service).exclude(deleted_at=None).order_by("deleted_at")
        )
        if function := deleted.last():
            event("brought one back")
            self.tabs[index].person.send(f"/functions/-/deleted/{function.pk}/", seen="impact")

    @rule(at_top=at_the_top)
    def change_the_global(self, at_top):
        pair = find_function(None, GLOBAL).pair
        code = with_line(pair.code, f"global {next(self.numbers)}", at_top)
        save_function(self.platform, pair=Pair(GLOBAL, code, pair.definition))

    @rule(index=tabs)
    def merge(self, index):
        tab = self.tabs[index]
        response = tab.person.send(f"/functions/{GLOBAL}/merge/")
        if response.status_code == 302:
            self.look(tab.open(response.url))
            event("merged" if tab.identity["merged"] else "had nothing to merge")
            assert not re.search(f"{START}((?!{END}).)*{START}", tab.text, re.DOTALL), "The marks are nested."

    @invariant()
    def no_typed_text_is_out_of_reach(self):
        # History shows every revision, and a deleted function's once it is brought back.
        saved = marks(
            "".join(Revision.objects.filter(function__service=self.service).values_list("code", flat=True))
        )
        for person, typed in self.typed.items():
            if typed - saved:
                assert typed - saved <= marks(drafts_behind_links(person))

    @invariant()
    def up_to_date_is_true(self):
        if "Up to date" in self.owner.get(f"/platform/functions/{GLOBAL}/compare/").text:
            published = marks(find_function(None, GLOBAL).pair.code, "global")
            assert published <= marks(self.live(GLOBAL).code, "global")


def name_of(tab):
    return tab.url.split("/")[-2]


def drafts_behind_links(person):
    """Gives all the text that the person finds by following what the Functions screen says of drafts."""
    listed = person.page("/functions/")
    found = [person.get(url).text for url in re.findall(r'href="([^"]+/-/drafts/\d+/)"', listed)]
    for row in listed.split('<li class="row">'):
        if ">Draft<" in row:
            tab = Tab(person, re.search(r'href="/s/acme([^"]+)"', row)[1])
            found += [tab.text, *(tab.open(url).text for url in tab.offered_drafts())]
    return "".join(found)


def test_no_order_of_edits_loses_text_or_overwrites_unseen_work(cast):
    with transaction.atomic():
        run_state_machine_as_test(
            lambda: Editing(cast), settings=settings(seeded(10), stateful_step_count=40)
        )
