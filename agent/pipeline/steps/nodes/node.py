"""Users' nodes, and their options."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, did_you_mean, shown
from agent.pipeline.abilities import Emits, HasEffects, MakesGroups, Remembers, RunsPlugins
from agent.pipeline.step import Action, Environment, Example, Name, Step
from agent.pipeline.steps.group import LARGEST_GROUP, Group
from agent.pipeline.steps.nodes.driver import defines
from agent.pipeline.steps.nodes.state import driver_for
from agent.plugins.blame import FAULTS, blame, class_name
from agent.plugins.registry import node_class_name
from agent.schema import Schema
from agent.sdk import Faxe
from agent.sdk.faxe import text_of
from agent.values.numeric.numbers import is_number

_FITS: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: isinstance(value, str),
    "integer": lambda value: type(value) is int,
    "float": is_number,
    "double": is_number,
    "number": is_number,
    "bool": lambda value: isinstance(value, bool),
    "duration": lambda value: isinstance(value, str) and bool(re.fullmatch(r"-?\d+(ms|[smhdw])", value)),
}
_LISTS = ("list", "string_list", "integer_list", "float_list", "number_list")


class Node(HasEffects, Remembers, Emits, RunsPlugins):
    """Runs a [node](plugins.md#a-node) from a `--path` entry."""

    kind = "node"
    examples = [Example({"name": "double", "options": {"field": "n"}}, {"n": 21}, {"n": 21, "double": 42})]

    name: Name = Option(description="The node's module. `double` is the class `Double` in `double.py`.")
    options: dict[str, Any] = Option(default={}, description="The options that the node declares.")

    @property
    def label(self) -> str:
        return f"{self.kind} ({node_class_name(self.name)})"

    def keeps_state(self, environment: Environment) -> bool:
        return not environment.registry.node(self.name).stateless

    def emits(self, environment: Environment) -> bool:
        return any(
            defines(environment.registry.node(self.name), hook) for hook in ("handle_timer", "handle_end")
        )

    def holds_records(self, environment: Environment) -> bool:
        return defines(environment.registry.node(self.name), "handle_end")

    @property
    def state_options(self) -> list[Any]:
        return [self.name, self.options]

    def cluster_problem(self, environment: Environment) -> str | None:
        if not self.keeps_state(environment):
            return None
        return (
            f"The node {self.name} may hold state, which a cluster would split between its workers. "
            "If it holds none, set stateless = True on its class; otherwise run without --cluster."
        )

    @property
    def needs(self) -> list[str]:
        return []

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema.with_unknown(f"the node {self.name} may emit anything")

    def helpers(self, earlier: Sequence[Step], environment: Environment) -> list[Step]:
        kind = environment.registry.node(self.name)
        only_takes_groups = defines(kind, "handle_batch") and not defines(kind, "handle_point")
        is_grouped = any(isinstance(step, MakesGroups) for step in earlier)
        return [Group(size=LARGEST_GROUP)] if only_takes_groups and not is_grouped else []

    def check(self, schema: Schema, environment: Environment) -> None:
        self._arguments(environment)

    def _arguments(self, environment: Environment) -> dict[str, Any]:
        kind = environment.registry.node(self.name)
        if kind.stateless and self.emits(environment):
            raise PipelineError(
                f"{class_name(kind)} has handle_timer or handle_end, so it cannot be stateless."
            )
        return _checked(declared_options(kind), self.options)

    def start(self, schema: Schema, environment: Environment) -> Action:
        kind = environment.registry.node(self.name)
        return driver_for(kind)(kind, self._arguments(environment), environment.limits)


def declared_options(kind: type[Faxe]) -> list[list[Any]]:
    try:
        declared = [[text_of(part) for part in option] for option in kind.options() or ()]
    except FAULTS as error:
        raise PipelineError(f"{class_name(kind)}.options fails: {blame(error, kind.__module__)}.") from None
    for option in declared:
        if len(option) not in (2, 3) or option[1] not in (*_FITS, *_LISTS):
            types = ", ".join([*_FITS, *_LISTS])
            raise PipelineError(
                f"{class_name(kind)} declares {option}; an option is (name, type), with a type of {types}."
            )
    return declared


def _checked(declared: list[list[Any]], given: dict[str, Any]) -> dict[str, Any]:
    names = [option[0] for option in declared]
    takes = f" It takes: {', '.join(names) or 'none'}."
    problems = [
        f"there is no option {name!r}.{did_you_mean(name, names) or takes}"
        for name in given
        if name not in names
    ]
    arguments = {}
    for name, type_name, *default in declared:
        if name in given:
            try:
                arguments[name] = _argument(given[name], type_name)
            except Misfit:
                problems.append(
                    f"the option {name!r} must be of the type {type_name}, not {shown(given[name])}."
                )
        elif not default:
            problems.append(f"the option {name!r} ({type_name}) is missing.")
    if problems:
        raise PipelineError(*problems)
    return arguments


def _argument(value: Any, type_name: str) -> Any:
    """Where a list is wanted, one value will do."""
    if type_name in _LISTS:
        items = value if isinstance(value, list) else [value]
        return (
            items
            if type_name == "list"
            else [_argument(item, type_name.removesuffix("_list")) for item in items]
        )
    if not _FITS[type_name](value):
        raise Misfit(type_name)
    return float(Decimal(value)) if type_name in ("float", "double") else value
