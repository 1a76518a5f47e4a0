"""Small builders for functions.yaml texts."""

import re

import yaml

from functions_app.formats.functions_yaml.reading import read_functions_yaml

TRACK = """\
# Parcels
- name: track
  description: Find a parcel.
  args:
    - name: number
      type: string
      description: On the receipt.
  execution:
    type: custom
    url: https://parcels.example.com/track
    method: GET
    headers: {}
    timeout: 4000
"""


def arg(name="a", type="string", description="Text.", **more):
    return {"name": name, "type": type, "description": description, **more}


def custom(**changes):
    fields = {"url": "https://example.com/x", "method": "POST", "headers": {}, "timeout": 1000}
    return {"type": "custom", **fields, **changes}


def builtin(operation, **more):
    return {"type": "builtin", "operation": operation, **more}


def entry(**changes):
    return {"name": "f", "description": "Does it.", "args": [], "execution": custom(), **changes}


def text_of(*entries):
    return yaml.safe_dump(list(entries), sort_keys=False)


def read(text):
    return read_functions_yaml(text, file="functions.yaml")


def places(problems):
    return [(problem.line, problem.column, problem.code) for problem in problems]


def fixed(text, fix):
    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    start, end = starts[fix.line - 1] + fix.column - 1, starts[fix.end_line - 1] + fix.end_column - 1
    return text[:start] + fix.text + text[end:]
