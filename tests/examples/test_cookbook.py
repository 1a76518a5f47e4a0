"""examples/cookbook: its saved tests, and its functions against servers on loopback."""

import json
import shutil

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from console.cli import main
from functions_app.formats.service.disk import load_files
from tests.support.editor_tools import assert_accepted
from tests.support.paths import EXAMPLES
from tests.support.servers import Reply

COOKBOOK = EXAMPLES / "cookbook"
AWS = {"aws_region": "eu-west-1", "aws_access_key_id": "AKIDEXAMPLE", "aws_secret_access_key": "made/up+key"}


@pytest.fixture
def run(capsys):
    def run(name, arguments, variables):
        options = [f"--var={name}={value}" for name, value in variables.items()]
        main(
            [
                "run",
                str(COOKBOOK / f"functions/{name}.py"),
                "--json",
                "--args",
                json.dumps(arguments),
                *options,
            ]
        )
        return json.loads(capsys.readouterr().out)

    return run


def offer(desk, function, variables):
    """Pushes the cookbook, and gives the agent one of its functions."""
    desk.api("PUT", "/bundle", json={"files": load_files(COOKBOOK)[0]}).raise_for_status()
    desk.put(functions=[function])
    for name, body in variables.items():
        desk.api("PUT", f"{desk.path}/variables/{name}", json=body).raise_for_status()


def test_every_function_is_clean_and_passes_its_saved_tests(capsys):
    assert main(["check", str(COOKBOOK)]) == 0
    assert "0 errors, 0 warnings" in capsys.readouterr().err
    assert main(["test", str(COOKBOOK)]) == 0
    passed = capsys.readouterr().out
    assert all(f"{code.stem}.tests.yaml" in passed for code in COOKBOOK.glob("functions/*.py"))


def test_ruff_and_mypy_accept_it_under_the_settings_of_init(tmp_path):
    shutil.copytree(COOKBOOK, tmp_path, dirs_exist_ok=True)
    assert main(["init", str(tmp_path)]) == 0
    assert_accepted(tmp_path)


class Zendesk:
    """Lists tickets by cursor, as Zendesk's reference describes. Every other request is over its limit."""

    def __init__(self, provider, statuses):
        self.provider, self.statuses = provider, statuses
        self.cursors = []
        provider.server.route("/api/v2/tickets.json", self.list_tickets)

    def list_tickets(self, request):
        if self.provider.bearer(request) not in self.provider.expiries:
            return self.provider.rejection
        self.cursors.append(request.query.get("page[after]"))
        if len(self.cursors) % 2:
            return Reply({"error": "TooManyRequests"}, 429, {"Retry-After": "0"})
        start = int(request.query.get("page[after]", "at=0").removeprefix("at="))
        end = start + min(int(request.query["page[size]"]), 100)
        # The token lapses between the pages.
        self.provider.revoke()
        return {
            "tickets": [{"status": status} for status in self.statuses[start:end]],
            "meta": {"has_more": end < len(self.statuses), "after_cursor": f"at={end}"},
        }


def test_the_pages_are_read_past_rate_limits_and_a_lapsing_token(desk, provider):
    zendesk = Zendesk(provider, ["open"] * 130 + ["solved"] * 120)
    sign_in = provider.body("authorization_code")
    offer(desk, "count_tickets", {"zendesk_url": {"value": provider.server.url}, "zendesk_token": sign_in})

    result = desk.call("count_tickets")

    assert result["error"] is None
    assert json.loads(result["reply"]) == {"tickets": {"open": 130, "solved": 120}, "complete": True}
    assert zendesk.cursors == [None, None, "at=100", "at=100", "at=200", "at=200"]
    assert len(provider.forms) == 3


def botocore_signature(server, request):
    """Signs a request as it arrived, which is how S3 checks one."""
    signed = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    headers = {name: request.headers[name] for name in signed}
    copy = AWSRequest(request.method, server.url + request.target, headers, request.body)
    copy.context["timestamp"] = request.headers["x-amz-date"]
    signer = S3SigV4Auth(
        Credentials(AWS["aws_access_key_id"], AWS["aws_secret_access_key"]), "s3", AWS["aws_region"]
    )
    signature = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
    credential = f"Credential={signer.scope(copy)}, SignedHeaders=host;x-amz-content-sha256;x-amz-date"
    return f"AWS4-HMAC-SHA256 {credential}, Signature={signature}"


@pytest.mark.parametrize("path", ["policies/returns.txt", "a b+c~(1)=é?#%2F&:@.txt"])
def test_a_request_to_s3_is_signed_as_botocore_signs_it(web_server, run, path):
    server = web_server()
    server.route("*", "The file.")
    assert run("read_s3_file", {"path": path}, {"bucket_url": server.url, **AWS})["reply"] == "The file."
    [request] = server.requests
    assert request.headers["authorization"] == botocore_signature(server, request)


def test_the_signing_key_may_be_locked(desk, web_server):
    server = web_server()
    server.route("*", "The file.")
    variables = {name: {"value": value} for name, value in {"bucket_url": server.url, **AWS}.items()}
    variables["aws_secret_access_key"] |= {"hosts": [server.address], "place": "hmac"}
    offer(desk, "read_s3_file", variables)
    result = desk.call("read_s3_file", {"path": "a.txt"})
    assert result["reply"] == "The file."
    assert "warning" not in [entry["kind"] for entry in desk.trace(result)]
    [request] = server.requests
    assert request.headers["authorization"] == botocore_signature(server, request)


def test_a_feed_is_read_in_the_encoding_that_it_declares(web_server, run):
    items = "".join(f"<item><title>Café {number}</title><description/></item>" for number in range(7))
    feed = f'<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel>{items}</channel></rss>'
    server = web_server()
    server.route("/feed", feed.encode("latin-1"), headers={"Content-Type": "application/rss+xml"})
    reply = run("latest_news", {}, {"feed_url": f"{server.url}/feed"})["reply"]
    assert [json.loads(line)["title"] for line in reply.splitlines()] == [f"Café {n}" for n in range(5)]
