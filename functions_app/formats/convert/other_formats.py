"""Names what people bring in place of OpenAPI 3 or tool definitions, and says what to do with it.

Advice that names a command ends with it, after "run: ".
"""

import re

from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.json_types import JsonObject

# Without @3, npm gives Node 20 and later an old version, which has no command.
_FROM_POSTMAN = "npx postman-to-openapi@3 collection.json -f openapi.yaml"
_FROM_HAR = "npx har-to-openapi@3 requests.har > openapi.yaml"
_BY_HAND = "Write a function that posts to the API with air.http_post, or ask its makers for OpenAPI 3."

_SWAGGER_2 = (
    "This is Swagger 2, also called OpenAPI 2. Export it as OpenAPI 3, or run: "
    "npx swagger2openapi --patch swagger.json -o openapi.json"
)
_POSTMAN_2 = (
    "This is a Postman collection. Let Postman generate an OpenAPI 3 specification from it, "
    f"or run: {_FROM_POSTMAN}"
)
_POSTMAN_1 = (
    "This is a Postman collection in the old format v1. To turn it into OpenAPI 3, run: "
    "npx postman-collection-transformer convert -i old.json -j 1.0.0 -o collection.json -p 2.1.0 "
    f"&& {_FROM_POSTMAN}"
)
_POSTMAN_ENVIRONMENT = (
    "This is a Postman environment, which holds variables and no requests. "
    f"Export the collection instead. To turn that into OpenAPI 3, run: {_FROM_POSTMAN}"
)
_INSOMNIA = (
    f"This is an Insomnia export. Export it as HAR instead. To turn that into OpenAPI 3, run: {_FROM_HAR}"
)
_HAR = f"This is a HAR file of recorded requests. To turn it into OpenAPI 3, run: {_FROM_HAR}"
_GRAPHQL = f"This is a GraphQL schema, which cannot be converted. {_BY_HAND}"
_WSDL = f"This is the WSDL of a SOAP service, which cannot be converted. {_BY_HAND}"
_WEB_PAGE = (
    "This is a web page. Look on it for a link to the OpenAPI document, such as openapi.json, "
    "and save that instead. Swagger UI has the link below the API's title."
)
_ADDRESS = "This is an address, and nothing is ever fetched. Download the document, and bring that file."

_GRAPHQL_BLOCK = re.compile(r"^(schema ?|(extend )?type [\w @&]++)\{", re.MULTILINE)


def advice_on_text(text: str) -> str | None:
    """Gives the advice for a known format that is neither JSON nor YAML, and otherwise None."""
    beginning = text.lstrip()[:5000].lower()
    if beginning.startswith("<"):
        if re.search(r"<(!doctype html|html|head|body)\b", beginning):
            return _WEB_PAGE
        if "wsdl" in beginning:
            return _WSDL
    if re.fullmatch(r"https?://\S+\s*", beginning):
        return _ADDRESS
    if _GRAPHQL_BLOCK.search(text):
        return _GRAPHQL
    return None


def advice_on_value(value: JsonObject) -> str | None:
    """Gives the advice for a known format in JSON or YAML, and otherwise None.

    Several have a "name", and would pass for the definition of a tool without arguments.
    """
    if str(value.get("openapi", value.get("swagger"))).startswith("2"):
        return _SWAGGER_2
    if "__export_format" in value or ".insomnia.rest/" in as_text(value.get("type")):
        return _INSOMNIA
    if "entries" in as_dict(value.get("log")):
        return _HAR
    # Postman's API wraps what its app exports.
    return _advice_on_postman(as_dict(value.get("collection") or value.get("environment")) or value)


def _advice_on_postman(value: JsonObject) -> str | None:
    if "info" in value and "item" in value:
        return _POSTMAN_2
    if "requests" in value and value.keys() & {"order", "folders"}:
        return _POSTMAN_1
    has_variables = any("key" in as_dict(variable) for variable in as_list(value.get("values")))
    if has_variables or "_postman_variable_scope" in value:
        return _POSTMAN_ENVIRONMENT
    return None
