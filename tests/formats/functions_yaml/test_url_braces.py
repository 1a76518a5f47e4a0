"""The warnings for braces in a URL that are not filled in."""

import pytest

from tests.support.yaml_samples import arg, custom, entry, fixed, read, text_of


def with_url(end, start="https://example.com", **more):
    return text_of(
        entry(args=[arg("parcel_number"), arg("token")], execution=custom(url=start + end, **more))
    )


@pytest.mark.parametrize("end", ["/{parcel_number}/{token}.json", '/x?filter={"a":1}', "/%7Bother%7D"])
def test_arguments_in_the_path_and_braces_that_are_meant_get_no_warning(end):
    assert read(with_url(end))[1] == []


def test_an_argument_in_the_path_does_not_clash_with_a_key_in_the_query():
    assert read(with_url("/{token}", method="GET", auth={"variable": "crm", "query": "token"}))[1] == []


@pytest.mark.parametrize(
    "braces", ["{parcelNumber}", "{parcel}", "{ parcel_number }", "{{parcel_number}}", "${parcel_number}"]
)
def test_a_near_miss_is_mended_by_its_fix(braces):
    text = with_url(f"/{braces}/label")
    [_], [problem] = read(text)
    assert (problem.severity, problem.code) == ("warning", "not_filled_in")
    assert fixed(text, problem.fix) == with_url("/{parcel_number}/label")


@pytest.mark.parametrize(
    ("end", "advice"),
    [
        ("/{city}", "{city} is sent as typed. To have it filled in, add an argument"),
        ("/{}", "use one of these: parcel_number, token."),
        ("/{parcel_number}?n={parcel_number}", "GET and DELETE add parcel_number to the query"),
        ("/x?q={city}", "Only the path"),
        ("/calls/{call_sid}", "call_sid is added for you"),
        ("/x#{city}", "Only the path"),
        ("/x?key={maps}", "auth: {variable: maps, query: key}"),
        ("/{0123456789abcdef0123456789abcdef}", "The part in braces is sent"),
    ],
)
def test_other_braces_leave_the_entry_valid_and_get_advice(end, advice):
    [_], [problem] = read(with_url(end))
    assert (problem.severity, problem.code, problem.fix) == ("warning", "not_filled_in", None)
    assert advice in problem.message


def test_braces_in_the_host_are_refused_as_such():
    [], [problem] = read(with_url("/x", start="https://{token}.example.com"))
    assert problem.code == "bad_url" and "only in the path" in problem.message
