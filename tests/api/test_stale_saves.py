"""A save through the API replaces only what its sender read."""

import threading
from dataclasses import replace

from functions_app.actions import vetting
from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from tests.support.api_agent import files
from tests.support.cast import make_pair


def saying(word, name="greet"):
    return make_pair(name, f'air.reply_to_llm("{word}")')


def put(served, pair, **fields):
    return served.api("PUT", f"/functions/{pair.name}", json={**files(pair), **fields})


def revision(served):
    return served.api("GET", "/functions/greet").json()["revision"]


def assert_only_a_fresh_read_saves(served, stale):
    assert put(served, saying("stale"), base_revision=stale).status_code == 409
    assert put(served, saying("fresh"), base_revision=revision(served)).status_code == 200


def test_a_new_function_under_a_name_that_was_given_up(cast, served):
    read = put(served, saying("first")).json()["revision"]
    cast.admin.send("/functions/greet/rename/", name="welcome")
    put(served, saying("newcomer"), base_revision=0).raise_for_status()
    assert_only_a_fresh_read_saves(served, read)


def test_a_function_that_is_renamed_into_the_name(cast, served):
    put(served, saying("first"))
    read = put(served, saying("second")).json()["revision"]
    served.api("DELETE", "/functions/greet")
    put(served, saying("newcomer", "other"))
    cast.admin.send("/functions/other/rename/", name="greet")
    assert_only_a_fresh_read_saves(served, read)


def test_a_global_that_is_saved_after_a_reset(cast, served):
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=saying("global"))
    read = put(served, saying("copy")).json()["revision"]
    served.api("DELETE", "/functions/greet")
    save_function(platform, pair=saying("newer global"))
    assert_only_a_fresh_read_saves(served, read)


def test_a_global_that_is_saved_before_a_reset(cast, served):
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=saying("global"))
    put(served, saying("copy"))
    save_function(platform, pair=saying("newer global"))
    read = put(served, saying("newer copy")).json()["revision"]
    served.api("DELETE", "/functions/greet")
    assert_only_a_fresh_read_saves(served, read)


def test_a_test_that_a_colleague_saves_while_a_put_is_vetted_stays(cast, served, monkeypatch):
    first, both = "- name: first\n", "- name: first\n- name: second\n"
    put(served, saying("old"), tests=first)
    run_tests, is_vetting, may_go_on = vetting.run_tests, threading.Event(), threading.Event()

    def held_once(*arguments, **options):
        if not is_vetting.is_set():
            is_vetting.set()
            may_go_on.wait(60)
        return run_tests(*arguments, **options)

    monkeypatch.setattr(vetting, "run_tests", held_once)
    sender = threading.Thread(target=put, args=(served, saying("new")))
    sender.start()
    assert is_vetting.wait(60)
    cast.admin.edit("save", replace(saying("old"), tests=both), 1)
    may_go_on.set()
    sender.join()
    stored = served.api("GET", "/functions/greet").json()
    assert (stored["code"], stored["tests"]) == (saying("new").code, both)
