"""An entry of a feed's `to`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, model_validator
from pydantic import Field as Option

from agent.connectors.names import brokers_of, is_a_users, is_live
from agent.connectors.tables.options import USUAL_TABLE
from agent.connectors.targets import Target, is_http, is_sqlite, shown_target
from agent.errors import AgentError
from agent.pipeline.expressions import Written
from agent.validation import validated
from agent.values.addresses import Address, path_and_options, with_variables, without_passwords


class RouteOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    to: str = Option(description="The [output](connectors.md#outputs).")
    when: Written | None = Option(
        default=None,
        description="The output gets only events for which this [expression](expressions.md) holds.",
    )
    pipeline: str | None = Option(
        default=None, description="A further saved pipeline, for this output alone."
    )
    body: Literal["lines", "array", "each"] | None = Option(
        default=None,
        description="How [HTTP](connectors.md#http) requests hold the events; `lines` by default.",
    )
    headers: dict[str, str] = Option(
        default={}, description="For HTTP and Elasticsearch, such as `{Authorization: 'Bearer ${TOKEN}'}`."
    )

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_name(cls, given: Any) -> Any:
        return {"to": given} if isinstance(given, str) else given


class Route(Struct, frozen=True):
    target: Target
    shown: str
    """The route's name in messages. No other route of its feed has the same."""
    when: str | None = None
    pipeline: str | None = None
    id: str = ""
    """The id under which the route's queue and state are stored. It is empty if the route has no queue."""


def routes_of(given: Any, option: str, resolved: Callable[[str], str]) -> list[Route]:
    """Reads one entry or a list. `resolved` fills in an output's variables, and may make its path absolute."""
    problems = [f"{option}: it names no output."] if not given else []
    listed = given if isinstance(given, list) else [given]
    entries = [
        entry for each in listed if given and (entry := validated(RouteOptions, each, option, problems))
    ]
    if problems:
        raise AgentError(*map(_without_secrets, problems))
    names = [resolved(each.to) for each in entries]
    shown = list(map(shown_target, names))
    return [
        Route(
            Target(name, entry.body, {key: with_variables(value) for key, value in entry.headers.items()}),
            f"{own} (output {number})" if shown.count(own) > 1 else own,
            entry.when,
            entry.pipeline,
        )
        for number, (entry, name, own) in enumerate(zip(entries, names, shown, strict=True), start=1)
    ]


def _without_secrets(problem: str) -> str:
    """Hides a URL or a whole header that was written where a name should be, as the problem quotes that name."""
    problem = re.sub(
        r"headers\..*", "headers is a map from each header's name to its text.", problem, flags=re.DOTALL
    )
    return re.sub(r"(?i)https?://[^\s']*", lambda url: shown_target(url[0]), without_passwords(problem))


def need_queues(routes: list[Route]) -> bool:
    """Whether the routes need queues. One output that takes every event as it is needs none."""
    return len(routes) > 1 or any(each.when or each.pipeline for each in routes)


def place_of_output(name: str) -> str:
    """Gives a text that is the same for two names of one place, whatever the mode or the password."""
    if is_http(name):
        return name
    if not is_live(name):
        path, options = path_and_options(name)
        table = options.get("table", USUAL_TABLE).lower() if is_sqlite(name) else ""
        return repr([str(Path(path).resolve()), table])
    address = Address.of(name)
    if is_a_users(name):
        return repr([str(address), address.particulars()])
    where = [address.options.get(each) for each in ("schema", "host", "port", "dbname", "options")]
    return repr([sorted(brokers_of(address)), address.path, address.options.get("table", USUAL_TABLE), where])
