"""What people bring in place of OpenAPI 3 or tool definitions."""

import pytest

COLLECTION = {"info": {"name": "Shop"}, "item": [{"name": "Orders", "request": "https://shop.test/orders"}]}
ENVIRONMENT = {"name": "Live", "values": [{"key": "token", "value": "hunter2-hunter2"}]}


@pytest.mark.parametrize(
    ("content", "name", "way_on"),
    [
        (COLLECTION, "a Postman collection", "postman-to-openapi"),
        ({"collection": COLLECTION}, "a Postman collection", "postman-to-openapi"),
        ({"name": "Shop", "order": [], "requests": []}, "a Postman collection", "collection-transformer"),
        (ENVIRONMENT, "a Postman environment", "Export the collection"),
        ({"environment": ENVIRONMENT}, "a Postman environment", "Export the collection"),
        ({"swagger": "2.0", "paths": {}}, "Swagger 2", "swagger2openapi"),
        ("swagger: 2.0\npaths: {}", "Swagger 2", "swagger2openapi"),
        ({"_type": "export", "__export_format": 4}, "an Insomnia export", "as HAR"),
        ("type: collection.insomnia.rest/5.0\nname: Shop", "an Insomnia export", "as HAR"),
        ({"log": {"entries": []}}, "a HAR file", "har-to-openapi"),
        ('"""Ours"""\ntype Query {\n  order(id: ID!): Order\n}', "a GraphQL schema", "air.http_post"),
        ('<?xml version="1.0"?><definitions xmlns="http://schemas.xmlsoap.org/wsdl/"/>', "the WSDL", "air."),
        ('<!-- Saved -->\n<!DOCTYPE html><div id="swagger-ui">', "a web page", "openapi.json"),
        ("https://shop.test/openapi.json\n", "an address", "Download"),
    ],
    ids=range(14),
)
def test_it_is_named_with_a_way_on(convert, content, name, way_on):
    result = convert(content)
    assert result.status == 1 and not result.out.exists()
    assert f"This is {name}" in result.errors and way_on in result.errors
    assert "hunter2" not in result.errors + result.report


def test_a_tool_that_speaks_of_another_format_is_converted(convert):
    text = "name: ask\ndescription: |\n  <html> or\n  type Query {\nparameters: {info: str, item: str}"
    assert convert(text).names == ["ask"]
