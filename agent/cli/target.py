"""`--target`: what `agent scrutinize` maps a sample onto."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from agent.cli.terminal import plain
from agent.connectors.addresses import is_url, path_and_options, with_variables
from agent.connectors.known import is_a_table, local_path, open_output
from agent.connectors.tables.output import TableOutput
from agent.connectors.targets import is_sqlite, shown_target
from agent.errors import AgentError
from agent.scrutinizer.targets.choice import SHIPPED, Given
from agent.values.words import counted, some_of

_NAMED = 12


def target_in(given: str) -> Given:
    if given.lower() in SHIPPED:
        return given
    name = with_variables(given)
    if is_a_table(name):
        if is_sqlite(name) and not (path := local_path(path_and_options(name)[0])).is_file():
            raise AgentError(f"--target: there is no database {path}.")
        output = open_output(name, is_endless=False)
        assert isinstance(output, TableOutput)
        return output.described()
    if is_url(name) or not Path(name).exists() or Path(name).is_dir():
        kinds = f"{', '.join(SHIPPED)}, a JSON Schema's file, a postgresql:// URL or a .sqlite file"
        raise AgentError(f"--target {shown_target(name)}: there is no such file. A target is {kinds}.")
    return Path(name).read_bytes()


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
