"""Turns checked AirScript into a program that Monty runs as CPython would."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lowered:
    source: str

    def user_line(self, line: int) -> int | None:
        return line - 1 if 1 < line <= self.source.count("\n") else None


def lower(code: str) -> Lowered:
    return Lowered(f"import json\n{code}\n")
