"""An agent's functions as its calls get them. Each revision is parsed once, and compiled if it is called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from django.db.models.functions import Length

from functions_app.failures import CallFailure
from functions_app.formats.function.definition import Definition, read_definition
from functions_app.formats.functions_yaml.function import YamlFunction
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.integrations import Account
from functions_app.models import Revision, YamlRevision
from functions_app.operations import Execution, Setup
from functions_app.queries.heads import Head, revisions_of
from functions_app.queries.turns import in_turn
from functions_app.runtime.call import Call
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import VariableValue
from functions_app.runtime.yaml_tool import yaml_tool

# About how much memory a function takes once it is parsed and compiled: for itself, and for its text.
FUNCTION_BYTES = 1000
BYTES_PER_CHARACTER = 8


@dataclass(eq=False)
class Offered:
    """One of an agent's functions, of either kind."""

    definition: Definition
    # An AirScript function's comes without its text.
    revision: Revision | YamlRevision
    # The service in whose turn it is compiled.
    service_id: int
    # None for AirScript.
    execution: Execution | None = None
    # None until an AirScript function is first called, since nothing else needs its code.
    tool: Tool | None = None
    # None for a declared function.
    head: Head | None = None

    @property
    def library_ids(self) -> dict[str, int]:
        """The revisions of the libraries that it runs with, by name."""
        if self.head is None:
            return {}
        return self.head.library_ids

    async def compiled(self) -> Tool:
        """Reads and compiles the function's code, once for all the calls that wait for it."""
        return await in_turn(self.service_id, self, self._compile)

    def is_withheld(self, setup: Setup) -> bool:
        """Says whether the agent lacks something that the function needs, such as an SMS sender."""
        return self.execution is not None and self.execution.withheld_until(setup) is not None

    def _compile(self) -> Tool:
        assert self.head is not None
        revisions = revisions_of(self.head)
        if revisions is None:
            return Tool(self.definition, (), _refuse_as_deleted)
        pair = revisions[self.head.revision_id].as_pair(self.definition.name)
        self.tool = script_tool(pair, self.head.libraries_in(revisions))
        return self.tool


async def _refuse_as_deleted(call: Call) -> None:
    raise CallFailure("not_available", "This function has just been deleted, along with its service.")


@dataclass(frozen=True)
class _Script:
    # None if its saved definition no longer passes, as after a limit was lowered.
    offered: Offered | None
    weight: int


@dataclass(frozen=True)
class Parsed:
    """What was made of an agent's functions' text. It lasts until they or a library change."""

    service_id: int = 0
    scripts: Mapping[Head, _Script] = field(default_factory=dict)
    # By the text of a functions.yaml.
    declared: Mapping[str, Sequence[YamlFunction]] = field(default_factory=dict)

    @property
    def weight(self) -> int:
        scripts = sum(script.weight for script in self.scripts.values())
        files = sum(_weight(len(found), len(text)) for text, found in self.declared.items())
        return scripts + files

    def offered(
        self,
        heads: Sequence[Head],
        file: YamlRevision | None,
        accounts: Sequence[Account],
        variables: Mapping[str, VariableValue],
    ) -> list[Offered]:
        """Lists the functions of an agent or of a step: those attached, then those in its functions.yaml."""
        scripts = [self.scripts[head].offered for head in heads if head in self.scripts]
        functions = [offered for offered in scripts if offered is not None]
        if file is None:
            return functions
        for declared in self.declared[file.text]:
            # Made anew for each toolbox, since it holds the connections' credentials.
            tool = yaml_tool(declared, accounts, variables)
            # The tool's own definition, which also says what the connection allows.
            functions.append(Offered(tool.definition, file, self.service_id, declared.execution, tool))
        return functions


def parse_functions(
    service_id: int,
    attached: Mapping[str, Sequence[Head]],
    files: Mapping[str, YamlRevision],
    *,
    earlier: Parsed,
) -> Parsed:
    """Parses an agent's functions, given by step. Whatever `earlier` has is taken from there."""
    heads = set(chain.from_iterable(attached.values()))
    scripts = {head: script for head, script in earlier.scripts.items() if head in heads}
    scripts |= _read_scripts(service_id, heads - scripts.keys())
    texts = {file.text for file in files.values()}
    declared = {text: functions for text, functions in earlier.declared.items() if text in texts}
    for text in texts - declared.keys():
        declared[text], _problems = read_functions_yaml(text, file="functions.yaml")
    return Parsed(service_id, scripts, declared)


def _read_scripts(service_id: int, heads: set[Head]) -> dict[Head, _Script]:
    ids = {id for head in heads for id in head.revision_ids}
    rows = Revision.objects.filter(pk__in=ids).order_by().values_list("pk", "definition", Length("code"))
    definitions = {id: text for id, text, _length in rows}
    lengths = {id: len(text) + code_length for id, text, code_length in rows}
    scripts = {}
    for head in heads:
        if head.revision_id not in definitions:
            continue
        definition, _problems = read_definition(definitions[head.revision_id], name=head.name)
        offered = None
        if definition is not None:
            offered = Offered(definition, Revision(pk=head.revision_id), service_id, head=head)
        # Each function is compiled with a copy of its libraries.
        characters = sum(lengths.get(id, 0) for id in head.revision_ids)
        scripts[head] = _Script(offered, _weight(1, characters))
    return scripts


def _weight(functions: int, characters: int) -> int:
    return functions * FUNCTION_BYTES + characters * BYTES_PER_CHARACTER
