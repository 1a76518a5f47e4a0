"""Writes small OpenAPI documents."""

TEXT = {"type": "string"}


def api(operation, path="/things", method="post", **more):
    paths = {path: {method: {"operationId": "act", "summary": "Acts.", **operation}}}
    return {"openapi": "3.1.0", "info": {"title": "The Shop API v2"}, "paths": paths, **more}


def body(media_type, schema, **more):
    return {"requestBody": {"content": {media_type: {"schema": schema, **more}}}}


def parameter(name, place, schema=TEXT, **more):
    return {"name": name, "in": place, "schema": schema, **more}
