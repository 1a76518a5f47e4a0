"""The variables of `airscript run`, from `--var` and `--env-file`."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from console.cli import UsageError
from functions_app.airscript.credentials import is_secret_name, may_hold_credential, starts_as_secret
from functions_app.formats.env_text import read_env_text
from functions_app.formats.text import FileError, decode_file
from functions_app.limits import limits
from functions_app.runtime.values import VariableValue


def from_var(text: str) -> tuple[str, VariableValue]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        # Not quoted, since it may be a secret.
        raise UsageError("Write each --var as NAME=VALUE.")
    return name, VariableValue(value, secret=is_secret_name(name))


def from_env_file(path: Path, *, read: Collection[str]) -> dict[str, VariableValue]:
    """Reads a .env file as the console reads a pasted one. `read` has the names that the function reads.

    So API_KEY sets api_key, unless another line spells that exactly.
    """
    values = _values_in(path)
    variables = {}
    for name, value in values.items():
        is_secret = starts_as_secret(name) or may_hold_credential(name, value)
        alike = [each for each in read if each.casefold() == name.casefold()]
        meant = [each for each in alike if each == name or each not in values]
        for each in meant or [name]:
            variables[each] = VariableValue(value, secret=is_secret or starts_as_secret(each))
    return variables


def overridden(
    from_files: dict[str, VariableValue], from_vars: dict[str, VariableValue], *, read: Collection[str]
) -> dict[str, VariableValue]:
    """Lays `--var` over the files. So API_KEY replaces the api_key that a file's API_KEY has set."""
    respelled = {name.casefold(): value for name, value in from_vars.items() if name not in read}
    variables = {name: respelled.get(name.casefold(), value) for name, value in from_files.items()}
    return variables | from_vars


def _values_in(path: Path) -> dict[str, str]:
    # Not `read_file`, which refuses a pipe: that is how a password manager hands values over.
    try:
        with path.open("rb") as stream:
            text = decode_file(stream.read(limits().file_bytes + 1), file=str(path))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except FileError as error:
        raise UsageError(str(error.problem)) from None
    values, problems = read_env_text(text)
    if problems:
        raise UsageError("\n".join(str(replace(problem, file=str(path))) for problem in problems))
    return values
