"""The pipeline document: reading it from YAML, JSON or DFS, and checking its form."""

import re
from dataclasses import dataclass, field
from typing import Any

from agent.errors import AgentError, PipelineError, did_you_mean, shown
from agent.formats import Format
from agent.formats.keys import Keys, checked_keys, source_of
from agent.pipeline.abilities import Branches, HasShorthand
from agent.pipeline.documents.dfs import is_dfs, read_dfs
from agent.pipeline.documents.migration import migrated
from agent.pipeline.documents.shape import FieldShape, ProvedOn
from agent.pipeline.documents.yamltext import read_json_or_yaml
from agent.pipeline.placed import Placed, walk
from agent.pipeline.step import Environment, Step
from agent.pipeline.steps import STEPS
from agent.pipeline.steps.nodes.node import declared_options
from agent.validation import validated
from agent.values import jsontext

VERSION = 1

_KEYS = ("version", "description", "source", "steps", "shape", "proved_on")
_BYTES_PER_VALUE = 20  # lets an oversized text be refused before the slow work of parsing it


@dataclass
class Document:
    written: dict[str, Any]
    """The document in its full form, whichever short form it came in."""
    migrated: dict[str, Any]
    """The full form as this release would write it."""
    source_keys: Keys = field(default_factory=dict)
    source: Format | None = None
    """The source, if its keys name a format."""
    steps: list[Placed] = field(default_factory=list)
    """The steps that are well formed."""
    shape: dict[str, FieldShape] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """For each step of a script, the line of the node that it stands for."""

    def with_line(self, problem: str) -> str:
        """Add the DFS line to a step's problem, as one node may stand for several steps or for none."""
        number = re.match(r"step (\d+)", problem)
        if number is None or max(self.lines, default=1) == 1:
            return problem
        return f"{problem} See DFS line {self.lines[int(number[1]) - 1]}."


def read_document(given: Any, environment: Environment) -> Document:
    """Read a pipeline. Text that cannot be parsed raises at once; other problems are gathered in the document."""
    problems: list[str] = []
    try:
        parsed, lines = (
            _parse(given, environment, problems) if isinstance(given, str | bytes) else (given, [])
        )
    except RecursionError:
        raise PipelineError(
            f"The pipeline is nested too deeply. {environment.limits.describe('max_depth')}"
        ) from None
    environment.limits.check("max_depth", jsontext.depth_of(parsed), "The pipeline's nesting")
    full_form = _full_form(parsed)
    document = Document(full_form, migrated(full_form), problems=problems, lines=lines)
    written = document.migrated
    problems += [
        f"There is no key {key!r} in a pipeline.{did_you_mean(str(key), _KEYS)}"
        for key in written
        if key not in _KEYS
    ]
    if written.get("source") is not None:
        document.source_keys = checked_keys(written["source"], environment.registry, problems)
        document.source = source_of(document.source_keys, environment.registry)
        if document.source is None and document.source_keys.keys() & {"variants", "notations"}:
            problems.append("source: with variants or notations, it needs its format too.")
    if "proved_on" in written:
        validated(ProvedOn, written["proved_on"], "proved_on", problems)
    for name, shape in _of_type(written, "shape", dict, problems).items():
        if field_shape := validated(FieldShape, shape, f"shape, {name}", problems):
            document.shape[name] = field_shape
    document.steps = placed_steps(_of_type(written, "steps", list, problems), problems)
    return document


def _parse(given: str | bytes, environment: Environment, problems: list[str]) -> tuple[Any, list[int]]:
    """Parse a pipeline's text. For DFS, also give the line of each step."""
    environment.limits.check("max_pipeline_values", len(given) // _BYTES_PER_VALUE, "The pipeline")
    try:
        text = given.decode("utf-8-sig") if isinstance(given, bytes) else given
    except UnicodeDecodeError:
        raise PipelineError("The pipeline is not UTF-8 text. Save it as UTF-8.") from None
    if not is_dfs(text):
        return read_json_or_yaml(text, environment.limits), []
    steps = read_dfs(text, lambda name: _node_options(name, environment), environment.limits, problems)
    return [step for _, step in steps], [line for line, _ in steps]


def _node_options(name: str, environment: Environment) -> list[str]:
    """The names of a node's options. A node that cannot be found is reported later, with the other problems."""
    try:
        return [str(option[0]) for option in declared_options(environment.registry.node(name))]
    except AgentError:
        return []


def _full_form(parsed: Any) -> dict[str, Any]:
    if isinstance(parsed, list):
        return {"version": VERSION, "steps": parsed}
    if not isinstance(parsed, dict) or not parsed:
        raise PipelineError(
            f"A pipeline is a map with source and steps, a list of steps, or DFS text; not {shown(parsed)}."
        )
    if len(parsed) == 1 and next(iter(parsed)) not in _KEYS:
        return {"version": VERSION, "steps": [parsed]}
    version = parsed.get("version", VERSION)
    if type(version) is not int or version != VERSION:
        later = (
            " It was written by a later release; upgrade the agent."
            if type(version) is int and version > VERSION
            else ""
        )
        raise PipelineError(
            f"The pipeline has version {shown(version)}, and this agent reads version {VERSION}.{later}"
        )
    return {"version": VERSION} | parsed


def _of_type(written: dict[str, Any], key: str, kind: type, problems: list[str]) -> Any:
    value = written.get(key)
    if value is not None and not isinstance(value, kind):
        problems.append(f"{key} must be a {'map' if kind is dict else 'list'}.")
    return value if isinstance(value, kind) else kind()


def placed_steps(entries: list[Any], problems: list[str], within: str = "", first: int = 1) -> list[Placed]:
    placed = []
    for count, entry in enumerate(entries, start=first):
        if step := _step(entry, number := f"{within}{count}", problems):
            placed.append(_with_branches(Placed(number, step, entry), problems))
    return placed


def _with_branches(placed: Placed, problems: list[str]) -> Placed:
    if not isinstance(step := placed.step, Branches):
        return placed
    branches = [
        placed_steps(inner, problems, f"{placed.number}.{branch}.")
        for branch, inner in enumerate(step.branches, start=1)
    ]
    inside = [[each.step for each in walk(branch)] for branch in branches]
    return placed._replace(step=step.holding(inside), branches=branches)


def _step(entry: Any, number: str, problems: list[str]) -> Step | None:
    if not isinstance(entry, dict) or len(entry) != 1:
        problems.append(f"step {number}: a step is a map with one key, such as cast; check its indentation.")
        return None
    [(kind, options)] = entry.items()
    if kind not in STEPS:
        hint = did_you_mean(str(kind), STEPS) or f" The steps are: {', '.join(STEPS)}."
        problems.append(f"step {number}: there is no step {shown(kind)}.{hint}")
        return None
    model = STEPS[kind]
    if isinstance(options, list) and issubclass(model, HasShorthand) and model.listed_option:
        options = {model.listed_option: options}
    return validated(model, options, f"step {number} ({kind})", problems)
