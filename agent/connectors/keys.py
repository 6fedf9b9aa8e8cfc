"""The fields that an output's options name, such as a table's key."""

from agent.errors import Misfit, PipelineError
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.names import closest
from agent.values.columns import Events, values_of


def check_fields(output: str, option: str, fields: list[str], schema: Schema) -> None:
    if not schema.unknown and (absent := [each for each in fields if each not in schema.top]):
        hint = f" Did you mean {close}?" if (close := closest(absent[0], schema.top)) else ""
        raise PipelineError(f"{output}: {option} names {absent[0]!r}, which is no field of the events.{hint}")


def check_key(output: str, key: list[str], schema: Schema) -> None:
    check_fields(output, "key", key, schema)
    if hidden := [each for each in key if (each,) in schema.hidden]:
        raise PipelineError(
            f"{output}: the key {hidden[0]!r} is masked, so different records would replace each other. "
            "Mask it with method: hash."
        )


def without_a_key(events: Events, key: list[str]) -> Refused:
    return {
        place: Misfit.without_values(f"{field}: it is the key, so it cannot be null or missing")
        for field in key
        if None in (values := values_of(field, events))
        for place, value in enumerate(values)
        if value is None
    }
