"""What the user has said of a target's fields, as `map.FIELD=COLUMN`."""

from collections.abc import Mapping
from typing import TypeVar

from agent.errors import AgentError, did_you_mean
from agent.schema import Field, Schema
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import Target, TargetField

_Addressed = TypeVar("_Addressed", TargetField, Source)

OR = " or "
"""Stands between the several sources of one answer."""


def answered_sources(
    given: Mapping[str, str], target: Target, sources: list[Source], schema: Schema
) -> dict[TargetField, list[Source]]:
    """Either side may be named by its address or, as `a.b` for `["a.b"]`, by its plain name."""
    fields, known = _by_both_names(target.fields), _by_both_names(sources)
    answers, problems = {}, {}
    for name, answer in given.items():
        try:
            if name not in fields:
                raise AgentError(f"The target has no field {name!r}.{did_you_mean(name, fields)}")
            answers[fields[name]] = [_source_called(each, known, schema) for each in _names_in(answer, known)]
        except AgentError as error:
            problems[f"map.{name}"] = str(error)
    if problems:
        raise AgentError(*problems.values()).blaming(problems)
    return answers


def _by_both_names(named: list[_Addressed]) -> dict[str, _Addressed]:
    return {".".join(each.keys): each for each in named} | {each.address: each for each in named}


def _names_in(answer: str, known: Mapping[str, Source]) -> list[str]:
    """A column may itself be called `Capital or revenue`, so the longest known name is taken first."""
    pieces, names = answer.split(OR) if answer else [], []
    while pieces:
        length = next((end for end in range(len(pieces), 1, -1) if OR.join(pieces[:end]) in known), 1)
        names.append(OR.join(pieces[:length]))
        del pieces[:length]
    return list(dict.fromkeys(names))


def _source_called(name: str, known: Mapping[str, Source], schema: Schema) -> Source:
    """An item of a list, such as `point[0]`, is a source only if the user names it."""
    if name in known:
        return known[name]
    keys = Field(name).keys
    if None in keys or not (any(isinstance(key, int) for key in keys) and schema.may_have(name)):
        raise AgentError(f"The sample has no column {name!r}.{did_you_mean(name, known)}")
    item = Source(tuple(map(str, keys)), "empty", None, is_in_a_message=False)
    item.address = name
    return item
