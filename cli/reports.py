"""Pieces of output that the commands about sources and the archive share."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def print_json(value: object) -> None:
    """Print plain data and dataclasses. Whatever could command a terminal is escaped."""
    print(json.dumps(value, indent=2, default=vars))


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in by_name.items())


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
