"""The fields that an output's options name, such as a table's key."""

from agent.errors import AgentError, Misfit
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.names import closest
from agent.values.columns import Events, values_of


def check_fields(output: str, option: str, fields: list[str], schema: Schema) -> None:
    for field in () if schema.unknown else (each for each in fields if each not in schema.top):
        hint = f" Did you mean {close}?" if (close := closest(field, schema.top)) else ""
        raise AgentError(f"{output}: {option} names {field!r}, which is no field of the events.{hint}")


def without_a_key(events: Events, key: list[str]) -> Refused:
    return {
        place: Misfit.without_values(f"{field}: it is the key, so it cannot be null or missing")
        for field in key
        if None in (values := values_of(field, events))
        for place, value in enumerate(values)
        if value is None
    }
