"""Which target a request has: one that ships with the agent, or a schema as JSON or YAML."""

from functools import cache
from importlib.resources import files
from typing import Any

from agent.errors import AgentError, PipelineError
from agent.limits import Limits
from agent.pipeline.documents.yamltext import read_json_or_yaml
from agent.scrutinizer.series.query import Query
from agent.scrutinizer.targets.jsonschema import target_of
from agent.scrutinizer.targets.target import Target

SHIPPED = ("ecs",)

Given = bytes | str | dict[str, Any]
"""A target's name, or its schema: as text, or already parsed."""


def chosen_target(given: Given | None, query: Query, limits: Limits) -> Target | None:
    """The query can only name a shipped target, so that no request makes the agent open a file or a database."""
    named = [value for name, value in query if name == "target"]
    if named and (given is not None or not all(each in SHIPPED for each in named)):
        raise AgentError(
            f"The parameter target takes only {', '.join(SHIPPED)}. Give any other target, and no second one, "
            "as the form's part target, or as --target."
        ).blaming(["target"])
    if given is not None or named:
        return _read(named[0] if given is None else given, limits)
    if answers := [name for name, _ in query if name.startswith("map.")]:
        raise AgentError(f"{answers[0]} is about a field of a target, and none was given.").blaming(answers)
    return None


def _read(given: Given, limits: Limits) -> Target:
    if isinstance(given, dict):
        return target_of(given, limits)
    try:
        text = given.decode("utf-8-sig") if isinstance(given, bytes) else given
    except UnicodeDecodeError:
        raise AgentError("The target is not UTF-8 text. Save it as UTF-8.") from None
    if (name := text.strip().lower()) in SHIPPED:
        return _shipped(name)
    if not isinstance(parsed := _parsed(text, limits), dict):
        raise AgentError(f"The target must be a JSON Schema, or one of: {', '.join(SHIPPED)}.")
    return target_of(parsed, limits)


@cache
def _shipped(name: str) -> Target:
    return _read(files(__package__).joinpath(f"{name}.yaml").read_bytes(), Limits())


def _parsed(text: str, limits: Limits) -> Any:
    try:
        return read_json_or_yaml(text, limits)
    except PipelineError as error:
        raise AgentError(f"The target is neither JSON nor YAML. {error}") from None
