"""Each platform's exported tools, called just as their definitions say."""

import json

import pytest

from functions_app.formats.providers.hooks import KEY_PLACEHOLDER
from tests.support.voice_platforms import (
    CUSTOMER,
    HISTORY,
    OWN_NUMBER,
    STAFF,
    elevenlabs_variables,
    retell_call,
    tool_call,
    vapi_message,
)

ECHO = {"text": "hi", "caller": CUSTOMER, "history": HISTORY}


def exported(desk, format, key, **query):
    tools = desk.tools(conversation="", format=format, **query)["tools"]
    return json.loads(json.dumps(tools).replace(KEY_PLACEHOLDER, key))


def test_vapi(phone_desk, served, cast, control):
    servers = {
        tool["function"]["name"]: tool["server"] for tool in exported(phone_desk, "vapi", cast.call_key)
    }

    def use(name, **arguments):
        body = {"message": vapi_message(tool_call(name, **arguments), control_url=control.url)}
        response = served.client.post(servers[name]["url"], headers=servers[name]["headers"], json=body)
        return response.json()["results"][0]["result"]

    assert json.loads(use("echo", text="hi")) == ECHO
    assert "Step two." in use("next") and "Step one." in use("back")
    use("staff")
    assert control.orders[0]["destination"]["number"] == STAFF


def test_retell(phone_desk, served, cast):
    tools = {tool["name"]: tool for tool in exported(phone_desk, "retell", cast.call_key)}
    variables = {}

    def use(name, **arguments):
        tool = tools[name]
        body = {"name": name, "args": arguments, "call": retell_call()}
        if tool.get("args_at_root"):
            body = arguments
        answer = served.client.request(tool["method"], tool["url"], headers=tool["headers"], json=body).json()
        for variable, path in tool["response_variables"].items():
            variables[variable] = answer.get(path)
        return answer["reply"]

    assert json.loads(use("echo", text="hi")) == ECHO
    assert "Step two." in use("next") and "Step one." in use("back")
    use("staff")
    assert variables == {"transfer_to": STAFF}


@pytest.mark.parametrize("is_outbound", [False, True])
def test_elevenlabs(phone_desk, served, cast, is_outbound):
    variables, query = elevenlabs_variables(), {}
    if is_outbound:
        variables |= {"system__caller_id": OWN_NUMBER, "system__called_number": CUSTOMER}
        # The second has lost its plus, as in a URL that was typed.
        query = {"own_numbers": "+44 20 7946 0000, 1 (415) 555-0111,"}
    configs = [tool["tool_config"] for tool in exported(phone_desk, "elevenlabs", cast.call_key, **query)]
    tools = {config["name"]: config for config in configs}

    def use(name, **body):
        api = tools[name]["api_schema"]
        headers = dict(api["request_headers"])
        for header, value in headers.items():
            if isinstance(value, dict):
                headers[header] = variables[value["variable_name"]]
        for field, schema in api["request_body_schema"]["properties"].items():
            if "dynamic_variable" in schema:
                body[field] = variables[schema["dynamic_variable"]]
        answer = served.client.request(api["method"], api["url"], headers=headers, json=body).json()
        for assignment in tools[name]["assignments"]:
            variables[assignment["dynamic_variable"]] = answer.get(assignment["value_path"])
        return answer["reply"]

    assert json.loads(use("echo", text="hi")) == ECHO
    assert "Step two." in use("next") and "Step one." in use("back")
    use("staff")
    assert variables["transfer_to"] == STAFF
