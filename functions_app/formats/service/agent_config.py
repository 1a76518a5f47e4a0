"""An agent's config.yaml: its settings, without prompts or functions.yaml files."""

from collections.abc import Collection, Mapping
from typing import Any

from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.formats.function.definition import name_problem
from functions_app.formats.service.agent import AgentSpec, StepSpec
from functions_app.formats.service.transfer import FIELDS, Transfer, read_transfer
from functions_app.formats.yaml.entries import dump_yaml
from functions_app.formats.yaml.source import YamlSource, nearest, shown
from functions_app.formats.yaml.tree import Node
from functions_app.formats.yaml.values import SWITCH
from functions_app.time_zones import zone_problem

MAX_NAME = 100
MAX_VARIABLE_NAME = 128
_KEYS = ("name", "time_zone", "functions", "steps", "transfer", "variables")


def read_config(
    source: YamlSource, slug: str, step_folders: list[str], known: set[str] | None = None
) -> tuple[AgentSpec, dict[str, str]]:
    """The agent with bare steps, and its plain variables. `known` holds function names in lower case."""
    fields = _fields(source, source.root, "config.yaml", (), _KEYS)
    steps = _steps(source, fields["steps"], step_folders, known) if "steps" in fields else None
    spec = AgentSpec(
        slug,
        _name(source, fields.get("name")) or slug,
        time_zone=_time_zone(source, fields.get("time_zone")),
        functions=_functions(source, fields.get("functions"), known),
        steps=tuple(map(StepSpec, step_folders) if steps is None else steps),
        transfer=_transfer(source, fields["transfer"]) if "transfer" in fields else None,
    )
    return spec, _variables(source, fields["variables"]) if "variables" in fields else {}


def write_config(spec: AgentSpec, variables: Mapping[str, str]) -> str:
    """The normal form. A secret's name is left out even when its value is kept plain."""
    steps = [_without_empty({"slug": step.slug, "functions": list(step.functions)}) for step in spec.steps]
    config = {
        "name": spec.name,
        "time_zone": spec.time_zone,
        "functions": list(spec.functions),
        "steps": steps,
        "transfer": spec.transfer and spec.transfer.as_json(),
        "variables": {name: variables[name] for name in sorted(variables) if not is_secret_name(name)},
    }
    return dump_yaml(_without_empty(config))


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _fields(
    source: YamlSource, node: Node | None, what: str, required: Collection[str], optional: Collection[str]
) -> dict[str, Node]:
    """A key with nothing after it counts as absent."""
    if node is None or (fields := source.mapping_of(node, what)) is None:
        return {}
    source.check_fields(node, what, (), [*required, *optional], severity="warning")
    given = {key: value for key, value in fields.items() if not (value.bare and value.value == "")}
    for name in required:
        if name not in given:
            source.report(node, "missing_field", f"{what} lacks the field {name}. Add it.")
    return {key: value for key, value in given.items() if key in ("name", "slug") or not value.is_null}


def _name(source: YamlSource, node: Node | None) -> str:
    name = " ".join((source.text_of(node, "The name") or "").split())
    if node and len(name) > MAX_NAME:
        source.report(node, "too_long", f"An agent's name has at most {MAX_NAME} characters. Shorten it.")
    return name


def _time_zone(source: YamlSource, node: Node | None) -> str:
    zone = source.text_of(node, "The time zone")
    if node and zone is not None and (problem := zone_problem(zone)):
        source.report(node, "bad_time_zone", problem)
        return "UTC"
    return zone or "UTC"


def _functions(source: YamlSource, node: Node | None, known: set[str] | None) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for item in source.items_of(node, "functions") or ():
        if (name := source.text_of(item, "A function's name")) is None:
            continue
        if problem := name_problem(name):
            source.report(item, "bad_name", problem)
        elif known is not None and name.lower() not in known:
            advice = f" Did you mean {near}?" if (near := nearest(name, sorted(known))) else ""
            source.report(item, "unknown_function", f"There is no function named {name!r}.{advice}")
        else:
            names.setdefault(name.lower(), name)
    return tuple(names.values())


def _steps(
    source: YamlSource, node: Node, folders: list[str], known: set[str] | None
) -> list[StepSpec] | None:
    if (items := source.items_of(node, "steps")) is None:
        return None
    steps: dict[str, StepSpec] = {}
    for item in items:
        is_slug = isinstance(item.value, str)
        fields = {"slug": item} if is_slug else _fields(source, item, "This step", ["slug"], ["functions"])
        functions = _functions(source, fields.get("functions"), known)
        if (slug := source.text_of(fields.get("slug"), "A slug")) is None:
            continue
        if slug in steps:
            source.report(fields["slug"], "duplicate_step", f"The step {slug} is listed twice. Remove one.")
        elif slug in folders:
            steps[slug] = StepSpec(slug, functions=functions)
        else:
            _report_no_folder(source, fields["slug"], slug, folders)
    for slug in sorted(set(folders) - set(steps)):
        message = f"The folder steps/{slug} is not among these steps. List it here, or remove the folder."
        source.report(node, "unlisted_step", message)
    return list(steps.values())


def _report_no_folder(source: YamlSource, node: Node, slug: str, folders: list[str]) -> None:
    near = nearest(slug, folders)
    advice = f"Did you mean {near}?" if near else "Create it in the step's folder; it may hold just []."
    fix = source.replacement(node, near) if near else None
    source.report(node, "unknown_step", f"The step {shown(slug)} has no functions.yaml. {advice}", fix)


def _transfer(source: YamlSource, node: Node) -> Transfer | None:
    errors_before = source.error_count
    fields = _fields(source, node, "transfer", FIELDS[:1], FIELDS[1:])
    data = {key: _plain(value) for key, value in fields.items() if key in FIELDS}
    data["enabled"] = SWITCH.get(str(data.get("enabled", "false")).lower())
    # Each part is tried alone first, so that every mistake lands on its own line.
    for place, part in _transfer_parts(fields, data):
        _try_transfer(source, place, {"enabled": False, **part})
    return _try_transfer(source, node, data) if source.error_count == errors_before else None


def _transfer_parts(fields: dict[str, Node], data: dict[str, Any]) -> list[tuple[Node, dict[str, Any]]]:
    parts: list[tuple[Node, dict[str, Any]]] = []
    for key, node in fields.items():
        if key == "hours" and isinstance(node.value, dict):
            parts += [(node.keys[day], {key: {day: spans}}) for day, spans in data[key].items()]
        elif key == "closed" and isinstance(node.value, list):
            parts += [(item, {key: [_plain(item)]}) for item in node.value]
        elif key in FIELDS:
            parts.append((node, {key: data[key], **({"to": "-"} if key == "enabled" else {})}))
    return parts


def _try_transfer(source: YamlSource, node: Node, data: dict[str, Any]) -> Transfer | None:
    try:
        return read_transfer(data)
    except ValueError as error:
        source.report(node, "bad_transfer", str(error))
        return None


def _plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(value) for key, value in node.value.items()}
    return node.value if isinstance(node.value, str) else [_plain(item) for item in node.value]


def _variables(source: YamlSource, node: Node) -> dict[str, str]:
    variables = {}
    for name, value in (source.mapping_of(node, "variables") or {}).items():
        key = node.keys[name]
        if not (0 < len(name) <= MAX_VARIABLE_NAME and name.isprintable()):
            source.report(
                key, "bad_name", f"A variable's name needs 1 to {MAX_VARIABLE_NAME} printable characters."
            )
        elif is_secret_name(name):
            # NAME=value typed as a key must not be quoted either.
            message = (
                f"{name.partition('=')[0]} is named like a secret, and a folder holds none. "
                "Remove this line, and set the value on the agent's Variables page."
            )
            source.report(key, "secret_in_file", message)
        elif (text := source.text_of(value, "A variable's value")) is not None:
            variables[name] = text
            _warn_of_credential(source, value, text)
    return variables


def _warn_of_credential(source: YamlSource, node: Node, text: str) -> None:
    if looks_like_credential(text):
        message = "This looks like a credential. Remove it, and set it as a secret on the Variables page."
        source.report(node, "credential", message, severity="warning")
