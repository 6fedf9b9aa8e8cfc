"""From a script to a pipeline's steps."""

from collections.abc import Callable, Iterator
from typing import Any, get_origin

from agent.errors import Misfit, as_a_sentence
from agent.limits import Limits
from agent.pipeline.abilities import HasShorthand
from agent.pipeline.documents.dfs import advice
from agent.pipeline.documents.dfs.faxe import Options, translation_of
from agent.pipeline.documents.dfs.syntax import Chain, Node, Script
from agent.pipeline.documents.dfs.values import Values
from agent.pipeline.expressions.lambdas import is_lambda
from agent.pipeline.step import Entry, Step
from agent.pipeline.steps import STEPS
from agent.pipeline.steps.unpack import TokenizerEnricher

NodeOptions = Callable[[str], list[str]]
"""The names of the options that a Python node declares."""
_Problem = tuple[int, str]
"""A line of the script, and what is wrong there."""


def read_dfs(
    text: str, node_options: NodeOptions, limits: Limits, problems: list[str]
) -> list[tuple[int, Entry]]:
    """The steps, each with its line. A node that is refused is left out, so that the others are checked too."""
    script = Script(text)
    values, steps, found = Values(script, limits), [], list(_forks(script.chains))
    for node in (node for chain in script.chains for node in chain.nodes):
        name = node.call.name
        if refusals := list(_refusals(node)):
            found += refusals
            continue
        try:
            steps += [(name.line, step) for step in _steps(node, values, node_options)]
        except Misfit as misfit:
            found.append((name.line, f"{node.sigil}{name.text}: {misfit}"))
    problems += [
        f"DFS line {line}: {as_a_sentence(problem)}"
        for line, problem in sorted(found, key=lambda each: each[0])
    ]
    return steps


def _forks(chains: list[Chain]) -> Iterator[_Problem]:
    """Each chain but the first must continue one that nothing else does."""
    continued_at: dict[str, int | None] = {}
    for chain in chains:
        if source := chain.source:
            name = source.text
            if name not in continued_at:
                yield source.line, f"no earlier def names a chain {name}"
            elif first := continued_at[name]:
                yield (
                    source.line,
                    f"the chain {name} branches, as line {first} continues it too. {advice.BRANCHING}",
                )
            else:
                continued_at[name] = source.line
        elif chain is not chains[0]:
            yield chain.nodes[0].call.name.line, f"a second chain starts here. {advice.SECOND_STREAM}"
        if chain.name:
            continued_at[chain.name.text] = None


def _refusals(node: Node) -> Iterator[_Problem]:
    name, line = node.call.name.text, node.call.name.line
    if node.sigil == "||":
        yield line, f"||{name} is not supported. {advice.MACRO}"
    elif node.sigil == "|":
        if name in advice.FOR_NODES:
            yield line, f"FAXE's |{name} is not supported. {advice.FOR_NODES[name]}"
        for option in (call.name for call in node.options):
            if instead := advice.FOR_OPTIONS.get((name, option.text)):
                yield option.line, f"FAXE's .{option.text} of |{name} is not supported. {instead}"


def _steps(node: Node, values: Values, node_options: NodeOptions) -> list[Entry]:
    name = node.call.name.text
    unnamed = [values.of_arguments(node.call.arguments)] if node.call.arguments else []
    named = [(option.name.text, values.of_arguments(option.arguments)) for option in node.options]

    def options(first: str) -> Options:
        return _distinct([(first, value) for value in unnamed] + named, "the option")

    if node.sigil == "@":
        declared = node_options(name)
        return [_python_node(name, options(declared[0] if declared else "value"), declared)]
    if translation := translation_of(name, dict(named)):
        return translation(options(translation.required[0]))
    if name == "where":
        return [_where(options("lambda"))]
    kind = name.replace("_", " ")
    if kind not in STEPS:  # it is reported later, as in YAML
        return [{kind: options("value")}]
    return [{kind: _with_maps(STEPS[kind], options(_first_option(STEPS[kind], unnamed)))}]


def _distinct(pairs: list[tuple[str, Any]], noun: str) -> Options:
    options: Options = {}
    for name, value in pairs:
        if name in options:
            raise Misfit(f"it sets {noun} {name} twice")
        options[name] = value
    return options


def _python_node(name: str, options: Options, declared: list[str]) -> Entry:
    condition = {"when": options.pop("when")} if "when" in options and "when" not in declared else {}
    return {"node": {"name": name, "options": options} | condition}


def _where(options: Options) -> Entry:
    """FAXE's `where` is the step `filter`, whose first value may also be several conditions."""
    if "lambda" not in options:
        return {"filter": options}
    first = options.pop("lambda")
    if isinstance(first, list):
        pair: tuple[str, Any] = ("all", [{"where": condition} for condition in first])
    else:
        pair = (_first_option(STEPS["filter"], [first]), first)
    return {"filter": _distinct([pair, *options.items()], "the option")}


def _first_option(step: type[Step], unnamed: list[Any]) -> str:
    if any(map(is_lambda, unnamed)):
        return step.lambda_option if issubclass(step, HasShorthand) else "when"
    return next(option.alias or name for name, option in step.model_fields.items() if name != "when")


def _with_maps(step: type[Step], options: Options) -> Options:
    """An option that is a map is given its names and values in turn."""
    if step is TokenizerEnricher:  # it pairs them itself, and stored state is known by the list as it is
        return options
    maps = [
        each.alias or name for name, each in step.model_fields.items() if get_origin(each.annotation) is dict
    ]
    return {name: _paired(name, value) if name in maps else value for name, value in options.items()}


def _paired(option: str, items: Any) -> Options:
    if not isinstance(items, list) or len(items) % 2 or not all(isinstance(name, str) for name in items[::2]):
        raise Misfit(f"{option} takes names and values in turn, as in .{option}('a', ..., 'b', ...)")
    return _distinct(list(zip(items[::2], items[1::2], strict=True)), "the name")
