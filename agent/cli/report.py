"""`--target`: what `agent scrutinize` maps a sample onto."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.table import Table

from agent.cli.terminal import plain
from agent.values.names.words import counted, some_of

_NAMED = 12


def mapping_table(target: dict[str, Any]) -> Table:
    table = Table("Target", "Type", "From", "Why", box=box.SIMPLE_HEAD, pad_edge=False)
    for each in filter(_is_worth_a_row, target["fields"]):
        lack = (
            "(asked below)" if each["state"] == "asked" else "(none, and it is required)" * each["required"]
        )
        sources = plain(" or ".join(each["sources"])) if each["sources"] else plain(lack, "red")
        table.add_row(plain(each["field"]), plain(each["type"]), sources, plain(each["why"], "dim"))
    return table


def lines_on_the_rest(target: dict[str, Any]) -> Iterator[str]:
    if empty := [each["field"] for each in target["fields"] if not _is_worth_a_row(each)]:
        yield f"{counted(len(empty), 'field')} with no source: {some_of(empty, _NAMED)}."
    if target["unmapped"]:
        yield f"Left under unmapped: {some_of(target['unmapped'], _NAMED)}."


def _is_worth_a_row(field: dict[str, Any]) -> bool:
    return bool(field["why"] or field["required"] or field["state"] == "asked")
