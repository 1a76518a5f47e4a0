from pathlib import Path

import pytest

import functions_app
from functions_app.formats.function.pair import check_pair, load_pair
from functions_app.runtime.effects import Effects
from functions_app.runtime.script import script_tool
from tests.support.calling import call

FOLDER = Path(functions_app.__file__).parent / "bundled"
# Each variable, and whether it is secret and required.
VARIABLES = {
    "create_ticket": {"helpdesk_url": (False, True), "helpdesk_token": (True, True)},
    "escalate_to_human": {"support_email": (False, True)},
    "get_weather": {"weather_api_url": (False, False)},
    "lookup_order": {"orders_api_url": (False, True), "orders_api_key": (True, True)},
    "search_knowledge_base": {},
}


def bundled(name):
    return script_tool(load_pair(FOLDER / f"{name}.py"))


def failure_of(result):
    assert result.error.code == "function_failed"
    return result.reply


@pytest.fixture
def server(web_server):
    return web_server()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_a_bundled_pair_checks_clean_and_asks_for_its_variables(path):
    report = check_pair(load_pair(path))
    assert report.problems == []
    assert {use.name: (use.secret, use.required) for use in report.variables} == VARIABLES[path.stem]


def test_get_weather_reports_the_current_conditions(server):
    now = {"temp_C": "21", "temp_F": "70", "humidity": "60", "windspeedKmph": "9"}
    server.route("/S%C3%A3o%20Paulo", {"current_condition": [{**now, "weatherDesc": [{"value": "Sunny"}]}]})
    server.route("/Oslo", "Not JSON")
    server.route("/Bergen", status=503)

    def weather(location):
        return call(bundled("get_weather"), {"location": location}, variables={"weather_api_url": server.url})

    assert (
        weather("São Paulo").reply == "Weather in São Paulo: Sunny, 21°C (70°F), humidity 60%, wind 9 km/h."
    )
    assert server.requests[0].query == {"format": "j1"}
    assert "could not be read" in weather("Oslo").reply
    assert "No weather report" in failure_of(weather("Bergen"))
    unknown = weather("Atlantis")
    assert unknown.ok and "check the name" in unknown.reply


def test_lookup_order_tells_found_from_missing_from_down(server):
    server.route("/orders/A-1", {"status": "shipped"})
    server.route("/orders/B-2", status=500)
    variables = {"orders_api_url": server.url + "/", "orders_api_key": "not-a-real-key"}

    def look_up(order_id):
        return call(bundled("lookup_order"), {"order_id": order_id}, variables=variables)

    assert look_up("A-1").reply == 'Order A-1: {"status": "shipped"}'
    assert "did not answer" in failure_of(look_up("B-2"))
    missing = look_up("a/b?c#d")
    assert missing.ok and "no order" in missing.reply
    assert "did not answer" in look_up("..").reply
    assert [request.target for request in server.requests[2:]] == ["/orders/a%2Fb%3Fc%23d"]
    assert server.requests[0].headers["authorization"] == "Bearer not-a-real-key"


def test_create_ticket_posts_the_ticket(server):
    ticket = {"subject": "Broken", "description": "It hums.", "email": "a@example.com"}
    variables = {"helpdesk_url": server.url, "helpdesk_token": "not-a-real-token"}
    assert "did not confirm" in call(bundled("create_ticket"), ticket, variables=variables).reply
    server.route("/tickets", {"id": 7}, status=201)
    assert call(bundled("create_ticket"), ticket, variables=variables).reply.endswith('{"id": 7}')
    request = server.requests[-1]
    assert (request.json(), request.headers["authorization"]) == (ticket, "Bearer not-a-real-token")


def test_what_is_not_confirmed_is_not_to_be_repeated_unchecked(server):
    server.route("/tickets", status=504)
    variables = {"helpdesk_url": server.url, "helpdesk_token": "not-a-real-token"}
    ticket = call(bundled("create_ticket"), {"subject": "s", "description": "d"}, variables=variables)
    mail = call(bundled("escalate_to_human"), {"summary": "s"}, variables={"support_email": ""})
    for reply in (failure_of(ticket), failure_of(mail)):
        assert "check with" in reply and "again" not in reply


def test_escalate_to_human_mails_the_summary_and_the_transcript(mail_server):
    def escalate(address):
        history = [{"role": "user", "content": "Get me a person"}]
        arguments = {"summary": "<b>Refund</b>"}
        return call(
            bundled("escalate_to_human"), arguments, variables={"support_email": address}, history=history
        )

    assert "will follow up" in escalate("help@example.com").reply
    assert "could not be reached" in escalate("").reply
    [mail] = mail_server.messages
    assert mail["To"] == "help@example.com"
    assert "&lt;b&gt;Refund" in mail.get_content()
    assert "Get me a person" in mail.get_content()


def test_search_knowledge_base_replies_with_the_passages():
    async def search(query, limit):
        return [{"title": query, "text": "Within 30 days.", "url": None, "score": 1.0}]

    function, arguments = bundled("search_knowledge_base"), {"query": "Returns"}
    assert call(function, arguments, effects=Effects(search=search)).reply == "Returns\nWithin 30 days."
    assert "nothing on that" in call(function, arguments).reply
