"""What a change to a library, or to a function that imports one, must pass. And all else that it shares."""

import itertools
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext

from functions_app.actions import importers, vetting
from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.deleting import delete_function
from functions_app.actions.draft_tests import draft_test
from functions_app.actions.edits import Edit, keep_edit, rehome_draft, usual_edit
from functions_app.actions.errors import Conflict, Forbidden, Invalid
from functions_app.actions.functions import (
    Save,
    clone_function,
    create_function,
    save_function,
    save_functions,
)
from functions_app.actions.history import bring_back_function, restore_function
from functions_app.actions.overrides import merge_global
from functions_app.actions.rehearsals import rehearse
from functions_app.actions.renaming import rename_function
from functions_app.actions.uploads import saves_in
from functions_app.actions.vetting import FailedTests
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.archive import zip_files
from functions_app.limits import limits
from functions_app.models import AuditEntry, Function, Revision, Run
from functions_app.problems import has_errors
from functions_app.queries import heads
from functions_app.queries.agents import functions_proceeding_to
from functions_app.queries.catalogue import find_function, variable_readers
from functions_app.queries.impact import impact_of, impacts_of
from functions_app.queries.libraries import check_in, libraries_of, revisions_run_by
from functions_app.queries.lock_suggestions import suggested_lock
from functions_app.queries.sign_in_marks import marked_sign_in
from tests.support.cast import make_pair
from tests.support.libraries import importer, library, reading_library, relaying_library

BOTH_NAMES = replace(library(), code=library(defines="extra").code + library().code)


@pytest.fixture
def acme(cast):
    return cast.editor.actor


@pytest.fixture
def globex(cast):
    return cast.stranger.actor


@pytest.fixture
def platform(cast):
    return platform_actor(cast.owner.user)


def save(actor, *pairs, **options):
    return [save_function(actor, pair=pair, **options) for pair in pairs][-1]


def refused(kind, action, *arguments, **options):
    with pytest.raises(kind) as caught:
        action(*arguments, **options)
    assert isinstance(caught.value, FailedTests) == (kind is FailedTests)
    return caught.value


def places(refusal):
    return [(problem.file, problem.line, problem.code) for problem in refusal.problems]


def test_a_save_that_would_break_an_importer_names_it_and_its_line(acme):
    save(acme, library(), relaying_library("orders", "crm"), importer())
    refusal = refused(Invalid, save, acme, library(defines="other"), ignore_failed_tests=True)
    assert str(refusal) == "This would break greet (line 1), lib.orders (line 4)."
    assert places(refusal) == [("greet.py", 1, "unknown_member"), ("lib/orders.py", 4, "unknown_member")]
    assert libraries_of(acme.scope)["crm"] == library().code


def test_an_indirect_importers_tests_run(acme):
    save(acme, library(name="base"), relaying_library("crm", "base"), importer(expects="hello"))
    refusal = refused(FailedTests, save, acme, library("other", "base"))
    assert [forecast.dependant.label for forecast in refusal.importers] == ["greet"]


def test_a_test_that_failed_already_does_not_ask_again(acme):
    save(acme, library(), importer(expects="hello"))
    save(acme, library("other"), ignore_failed_tests=True)
    assert save(acme, library("a third")).current.number == 3


def test_an_importer_that_is_broken_already_blocks_no_step_of_its_repair(acme):
    save(acme, library(), importer(expects="hello"))
    Function.objects.filter(name="lib.crm").delete()
    create_function(acme, name="lib.crm", description="", kind=LIBRARY)
    save(acme, library(defines="other"), library("not yet right"), library())
    assert not check_in(acme.scope, importer()).problems


def test_an_importer_with_an_unrelated_error_is_still_kept_from_a_new_one(acme):
    function = save(acme, library(), importer())
    Revision.objects.filter(pk=function.head_id).update(tests="not: a list")
    save(acme, library("other"))
    refusal = refused(Invalid, save, acme, library(defines="other"))
    assert places(refusal) == [("greet.py", 1, "unknown_member")]


def test_no_importer_is_scanned_under_the_lock(acme, monkeypatch):
    save(acme, library(), importer())
    save_agent(acme, slug="desk", functions=["greet"])
    locked, scan_variables = [], heads.scan_variables

    def noting(*arguments):
        locked.append(connection.in_atomic_block)
        return scan_variables(*arguments)

    monkeypatch.setattr(heads, "scan_variables", noting)
    save(acme, reading_library("not_scanned_before"), replace(importer(), code=importer().code + "# More\n"))
    assert locked == [False, False]


def test_a_global_library_is_tried_in_each_service_that_it_reaches(platform, acme, globex):
    save(platform, library())
    save(acme, importer("ours"))
    save(globex, library("copy"), importer("theirs"))
    refusal = refused(FailedTests, save, platform, library(defines="other"))
    assert str(refusal) == "ours in Acme would have an error on line 1."
    assert refusal.problems[0].message.startswith("In Acme: `lib.crm` has no `word`.")


def ignored_in(scope):
    entries = AuditEntry.objects.filter(service=scope, action="library.ignore_failed_tests")
    return [test for entry in entries for test in entry.detail["tests"]]


def test_the_platform_can_go_past_services_errors_and_each_hears_of_its_own(platform, acme, globex):
    save(platform, library())
    save(acme, importer("ours"))
    save(globex, importer("ours"), importer("theirs"))
    save(platform, library(defines="other"), ignore_failed_tests=True)
    error = "would have an error on line 1"
    assert ignored_in(None) == [f"ours in Acme and Globex: {error}", f"theirs in Globex: {error}"]
    assert ignored_in(acme.scope) == [f"ours: {error}"]

    save(platform, importer("global_one", uses="other"))
    refused(Invalid, save, platform, library(), ignore_failed_tests=True)


def test_a_services_slow_tests_use_up_only_its_own_time(platform, acme, globex, monkeypatch):
    def with_tests(name, count):
        tests = "".join(f"- name: test {number}\n  expect: {{reply: hello}}\n" for number in range(count))
        return replace(importer(name), tests=tests)

    save(platform, library(), with_tests("global_one", 3))
    save(acme, with_tests("ours", 5))
    save(globex, with_tests("theirs", 2))
    # Each test takes two thirds of a service's time.
    clock = itertools.count(step=limits().call_seconds * 2 / 3)
    monkeypatch.setattr(importers, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    commented = replace(library(), code=library().code + "# More\n")
    refusal = refused(FailedTests, save, platform, commented)
    assert str(refusal) == "ours in Acme had no time for 3 of its saved tests."
    assert save(acme, commented).service == acme.scope


def test_a_save_that_is_overtaken_tests_only_what_has_changed(platform, acme, monkeypatch):
    save(platform, library(), importer(expects="hello"))
    ran, run_tests = [], importers.run_tests

    def overtaken(pair, *arguments, **options):
        ran.append(pair.name)
        if len(ran) == 1:
            save(acme, importer("newcomer", expects="hello"))
        return run_tests(pair, *arguments, **options)

    monkeypatch.setattr(importers, "run_tests", overtaken)
    save(platform, replace(library(), code=library().code + "# More\n"))
    assert ran == ["greet", "newcomer"]


def test_a_service_hears_nothing_of_anothers_importers(platform, acme, globex):
    save(platform, library())
    save(globex, importer("theirs", expects="hello"))
    save_agent(globex, slug="desk", functions=["theirs"])
    assert impact_of(acme.scope, library(defines="other")) is None
    save(acme, library(defines="other"))
    rename_function(acme, name="lib.crm", new_name="lib.mine")


def test_the_same_text_is_tested_once_for_all_services(platform, acme, globex, monkeypatch):
    save(platform, library(), importer(expects="hello"))
    for service in (acme, globex):
        save(service, importer("own", expects="hello"))
    ran, run_tests = [], importers.run_tests

    def noting(pair, *arguments, **options):
        ran.append((pair.name, connection.in_atomic_block))
        return run_tests(pair, *arguments, **options)

    monkeypatch.setattr(importers, "run_tests", noting)
    save(platform, replace(library(), code=library().code + "# More\n"))
    assert ran == [("greet", False), ("own", False)]
    refusal = refused(FailedTests, save, platform, library("other"))
    assert [forecast.dependant.label for forecast in refusal.importers] == ["greet", "own in Acme and Globex"]


def test_a_cycle_that_only_a_services_copy_closes_is_found(platform, acme):
    save(platform, library(name="a"), library(name="b"))
    save(acme, relaying_library("b", "a"))
    refusal = refused(FailedTests, save, platform, relaying_library("a", "b"))
    assert "lib.a in Acme" in str(refusal)
    assert {problem.code for problem in refusal.problems} == {"import_cycle"}


def test_a_global_function_that_needs_what_a_services_copy_lacks_is_stopped(platform, acme):
    save(platform, library(), importer())
    save(acme, library("copy"))
    save(platform, BOTH_NAMES)
    needing = importer(uses="extra")
    assert (
        str(refused(FailedTests, save, platform, needing)) == "greet in Acme would have an error on line 1."
    )

    # Acme's own function hides the global one, which Acme cannot then bring to light.
    save(acme, make_pair())
    save(platform, needing)
    refused(Invalid, delete_function, acme, name="greet")
    refused(Invalid, rename_function, acme, name="greet", new_name="welcome")

    merge_global(acme, name="lib.crm")
    merged = usual_edit(acme, find_function(acme.scope, "lib.crm"))
    assert "'copy'" in merged.pair.code
    save_functions(acme, saves=[Save(merged.pair, source=merged.source)])
    delete_function(acme, name="greet")


def test_a_global_functions_test_that_a_copy_fails_asks_only_once(platform, acme):
    save(platform, library())
    save(acme, library("copy"))
    pair = importer(expects="hello")
    assert str(refused(FailedTests, save, platform, pair)) == "greet in Acme would fail 1 of its saved tests."
    save(platform, pair, ignore_failed_tests=True)
    entry = AuditEntry.objects.get(action="function.ignore_failed_tests", service=None)
    assert entry.detail["tests"] == ["greet in Acme: replies"]
    assert save(platform, replace(pair, code=pair.code + "# More\n")).current.number == 2


def test_a_reset_and_a_restore_are_vetted(platform, acme):
    save(platform, library())
    first = save(acme, library("copy")).current.number
    save(acme, library(defines="extra"), importer(uses="extra"))
    assert "greet (line 1)" in str(refused(Invalid, delete_function, acme, name="lib.crm"))
    assert "greet (line 1)" in str(refused(Invalid, restore_function, acme, name="lib.crm", number=first))


def test_bringing_back_is_vetted(platform, acme):
    save(platform, library())
    copy = save(acme, library("copy"))
    delete_function(acme, name="lib.crm")
    save(acme, importer(expects="hello"))
    agent = save_agent(acme, slug="desk", functions=["greet"])
    refused(FailedTests, bring_back_function, acme, id=copy.pk)
    assert bring_back_function(acme, id=copy.pk, ignore_failed_tests=True).agents == [agent]
    assert libraries_of(acme.scope)["crm"] == library("copy").code


def test_a_function_does_not_come_back_without_its_library(acme):
    function = save(acme, library(), importer())
    delete_function(acme, name="greet")
    delete_function(acme, name="lib.crm")
    refusal = refused(Invalid, bring_back_function, acme, id=function.pk)
    assert places(refusal) == [("greet.py", 1, "unknown_library")]


def test_a_copy_that_is_renamed_back_over_its_global_is_vetted(platform, acme):
    save(platform, library())
    save(acme, library(defines="other"))
    rename_function(acme, name="lib.crm", new_name="lib.mine")
    save(acme, importer())
    refusal = refused(Invalid, rename_function, acme, name="lib.mine", new_name="lib.crm")
    assert str(refusal) == "This would break greet (line 1)."


def test_a_global_in_use_names_its_users_but_not_those_of_copies(platform, acme, globex):
    save(platform, library(), importer())
    save(acme, importer("ours"))
    save(globex, library("copy"), importer("theirs"))
    message = "lib.crm is imported by greet, ours in Acme. Remove those imports first."
    assert str(refused(Conflict, delete_function, platform, name="lib.crm")) == message
    assert str(refused(Conflict, rename_function, platform, name="lib.crm", new_name="lib.CRM")) == message
    delete_function(platform, name="greet")
    delete_function(acme, name="ours")
    delete_function(platform, name="lib.crm")
    assert list(libraries_of(globex.scope)) == ["crm"]


RACES = {
    "the function waits": (vetting, importer(uses="extra", expects="hello"), library()),
    "the library waits": (importers, library(), importer("newcomer", uses="extra")),
}


@pytest.mark.parametrize("is_global", [False, True])
@pytest.mark.parametrize(("module", "slow", "quick"), RACES.values(), ids=RACES)
def test_two_saves_at_once_leave_no_broken_pair(platform, acme, monkeypatch, is_global, module, slow, quick):
    def saver(pair):
        return platform if is_global and pair.kind is LIBRARY else acme

    save(saver(BOTH_NAMES), BOTH_NAMES)
    save(acme, importer(expects="hello"))
    run_tests = module.run_tests

    def save_quickly():
        save(saver(quick), quick)
        connection.close()

    def overtaken(*arguments, **options):
        monkeypatch.setattr(module, "run_tests", run_tests)
        colleague = threading.Thread(target=save_quickly)
        colleague.start()
        colleague.join()
        return run_tests(*arguments, **options)

    monkeypatch.setattr(module, "run_tests", overtaken)
    kind = FailedTests if saver(slow) is platform else Invalid
    assert refused(kind, save, saver(slow), slow).problems[0].code == "unknown_member"
    assert find_function(acme.scope, quick.name).pair == quick
    for function in Function.objects.filter(service=acme.scope):
        assert not has_errors(check_in(acme.scope, function.pair).problems)


def test_an_upload_changes_a_library_and_its_importer_together(acme):
    save(acme, library(), importer())
    save_agent(acme, slug="desk", functions=["greet"])
    changed = Pair("lib.crm", "def extra(air):\n    return air.get_config('region')\n")
    files = {**changed.files, **importer(uses="extra").files}
    saves = saves_in([("tools.zip", zip_files({f"tools/{path}": text for path, text in files.items()}))])
    impacts = impacts_of(acme.scope, [each.pair for each in saves])
    assert [needed.name for impact in impacts.values() for needed in impact.needed] == ["region"]
    assert [function.name for function in save_functions(acme, saves=saves)] == ["lib.crm", "greet"]


def test_an_upload_tells_functions_from_libraries():
    in_lib = zip_files({f"lib/{file}": text for file, text in make_pair().files.items()})
    assert [each.pair for each in saves_in([("old.zip", in_lib)])] == [make_pair()]
    refused(Invalid, saves_in, [("lib.crm.py", b"A = 1\n"), ("lib.crm.function", b"")])
    misspelt = make_pair().code.replace("def run", "def rnu").encode()
    assert "Choose greet.function too" in str(refused(Invalid, saves_in, [("greet.py", misspelt)]))


@pytest.mark.parametrize("description", ['Says "hi"', 'A \\ and """ and \\n', "Ünï 😀", ""])
def test_a_new_library_is_described_by_its_docstring(acme, description):
    created = create_function(acme, name="lib.crm", description=description, kind=LIBRARY)
    assert created.current.description == description
    assert not check_in(acme.scope, created.pair).problems


def test_no_name_changes_its_kind(cast, acme):
    save(acme, library(), make_pair())
    refused(Invalid, create_function, acme, name="lib.new", description="")
    for action in (clone_function, rename_function):
        refused(Invalid, action, acme, name="greet", new_name="lib.new")
        refused(Invalid, action, acme, name="lib.crm", new_name="new")
    refused(Invalid, save, acme, library(name="CRM"))
    refused(Invalid, async_to_sync(rehearse), acme, pair=library(), arguments={})
    refused(Forbidden, delete_function, cast.viewer.actor, name="lib.crm")


def test_a_librarys_draft_follows_a_rename_and_outlives_a_deletion(acme):
    saved = save(acme, library())
    draft = keep_edit(acme, Edit(library("typed"), saved.current))
    renamed = rename_function(acme, name="lib.crm", new_name="lib.sales")
    assert usual_edit(acme, renamed).pair == library("typed", "sales")
    delete_function(acme, name="lib.sales")
    home = rehome_draft(acme, draft=draft, name="lib.found")
    assert usual_edit(acme, home).pair == library("typed", "found")
    logged = AuditEntry.objects.filter(action__startswith="library.", subject_id=saved.pk)
    assert [entry.action for entry in logged] == ["library.delete", "library.rename", "library.save"]


def test_a_rehearsal_uses_the_services_libraries_and_can_become_a_test(platform, acme):
    save(platform, library(), importer())
    copy = save(acme, library("copy"))
    result = async_to_sync(rehearse)(acme, pair=importer(), arguments={})
    assert result.reply == "copy"
    assert revisions_run_by(Run.objects.get()) == {"crm": copy.current}
    save(acme, library("changed since"))
    assert "reply: copy" in draft_test(acme, run_id=result.run_id).tests


def test_impact_names_functions_agents_and_what_is_new(platform, acme, globex):
    save(platform, library(name="base"), relaying_library("crm", "base"), importer())
    save(acme, importer("ours"))
    save(globex, library("copy", "base"))
    desk = save_agent(acme, slug="desk", functions=["greet", "ours"])
    save_agent(acme, slug="idle", functions=[])
    save_agent(globex, slug="theirs", functions=["greet"])
    code = "def word(air):\n    return ['https://crm.test/', air.get_config('crm_token')]\n"
    impact = impact_of(None, Pair("lib.base", code))
    assert (impact.functions, impact.agents) == (["greet", "ours in Acme"], [desk])
    assert (impact.new_variables, impact.new_secrets) == (["crm_token"], ["crm_token"])
    assert (impact.unfilled, impact.new_hosts) == ([(desk, ["crm_token"])], ["crm.test"])


def test_a_global_function_that_starts_to_import_needs_what_each_services_library_reads(
    platform, acme, globex
):
    save(platform, reading_library("region"), make_pair())
    save(acme, reading_library("city"))
    ours, theirs = (save_agent(each, slug="desk", functions=["greet"]) for each in (acme, globex))
    assert dict(impact_of(None, importer()).unfilled) == {ours: ["city"], theirs: ["region"]}


def test_locks_marks_and_steps_follow_the_winning_library(platform, acme):
    def signing_in(host, step):
        mark = f"# OAuth sign-in for crm_token:\n#   grant: client_credentials\n#   token_url: https://{host}/t\n"
        body = f"air.proceed({step!r})\n    return ['https://{host}/', air.get_config('crm_token')]"
        return Pair("lib.crm", f"{mark}def word(air):\n    {body}\n")

    save(platform, signing_in("global.test", "first"), importer())
    save(acme, signing_in("copy.test", "second"))
    agent = save_agent(acme, slug="desk", functions=["greet"])
    assert suggested_lock(acme.scope, agent.variables.get()).hosts == ("copy.test",)
    assert suggested_lock(None, agent.variables.get()).hosts == ("global.test",)
    assert marked_sign_in(acme.scope, agent, "crm_token").prefill.token_url == "https://copy.test/t"
    assert functions_proceeding_to(agent) == {"second": ["greet"]}


def test_reading_an_agents_variables_again_costs_no_query_for_its_libraries(acme):
    save(acme, reading_library("region"), importer(), make_pair("plain"))
    counts = []
    for name in ("plain", "greet"):
        agent = save_agent(acme, slug=name, functions=[name])
        with CaptureQueriesContext(connection) as queries:
            readers = variable_readers(agent)
        counts.append(len(queries))
    assert [use.name for use in readers[0].uses] == ["region"]
    assert counts[0] == counts[1]
