"""The `params` step for a log's free text, and what the report says of it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain
from typing import Any

from agent.pipeline.steps.logs.params import Params, lines_of, params_of
from agent.plugins import Registry
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import Level, study_siblings
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.columns.values import TIMES
from agent.scrutinizer.report import Folded, Suggestion, TemplateReport
from agent.scrutinizer.suggesting.suggestions import suggest
from agent.scrutinizer.unpacking.explore import Explorer
from agent.scrutinizer.unpacking.freetext import Message
from agent.values.jsontext import Event
from agent.values.messages.evidence import (
    address_aliases,
    hexadecimal_names,
    with_telling_names,
    without_private_names,
)
from agent.values.messages.mining import mine
from agent.values.messages.names import free_name
from agent.values.messages.roles import Roles
from agent.values.messages.templates import Templates
from agent.values.names.words import counted, spread, words_of

_LINES_MINED, _LINES_WEIGHED = 2000, 1000
_PARAMS_STUDIED = 20
_WORD = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)*")
_PERSON_NAMES = ("user", "username", "user_name", "login", "account", "owner", "name")
# Names of people too, but far more often just words in a log.
_EVERYDAY = frozenset(
    words_of(
        "add all any bad best block bond brand bridge call case cash chain channel check child clean close "
        "cloud code cross data date day deal done down early else end even field fields file free full good "
        "grant green guest hand head high home host job key large last line link list little lock long low "
        "mac made main many mark master max may memory min mode more new next note old only open other page park "
        "part path peer per pool port post power price read real red root run save seed sell service set "
        "short small stage start state still stop strong sun task test time true unknown void wait wall want "
        "way well white will work"
    )
)


def suggest_params(
    explorer: Explorer, studies: list[Study]
) -> tuple[Suggestion | None, list[TemplateReport]]:
    """One step for all the free text, of which a record has one piece at most: the innermost."""
    messages = sorted(explorer.messages, key=lambda message: -len(message.study.unpacked_from))
    if not messages:
        return None, []
    name = free_name("params", explorer.taken)
    lines = lines_of(text for message in messages for text in message.texts.values())
    is_private = privacy(explorer.faults.registry, _personal_values(reachable(studies)))
    naming = _naming_of(lines, is_private)
    templates = templates_of(lines, Params(**naming).compiled, is_private)
    fields = " or ".join(each.study.field for each in messages)
    text = f"Add the values inside {fields} as {name}, with {counted(len(templates), 'template')}"
    options = _options(messages, name, naming, templates)
    suggestion = suggest("params", text, {"params": options}, True, explorer.options)
    if suggestion.applied and lines:
        compiled = Params(**options).compiled
        messages[-1].study.described = [_described(name, messages, compiled, explorer.faults)]
    return suggestion, templates


def _naming_of(lines: list[str], is_private: Callable[[str], bool]) -> dict[str, Any]:
    """The step's options that say how values are named."""
    found = list(map(Params(naming="roles").compiled.params, dict.fromkeys(spread(lines, _LINES_WEIGHED))))
    found = without_private_names(found, is_private)
    return {"naming": "roles", "addresses": address_aliases(found), "text": hexadecimal_names(found)}


def _options(
    messages: list[Message], name: str, naming: dict[str, Any], templates: list[TemplateReport]
) -> dict[str, Any]:
    fields = [each.study.field for each in messages]
    options = {
        "field": fields[0] if len(fields) == 1 else fields,
        "unless": {each.study.field: each.unless for each in messages if each.unless},
        "pairs": not all(each.has_pairs_unpacked for each in messages),
        "as": name,
        **naming,
        "templates": [each.template for each in templates],
    }
    usual = {"unless": {}, "pairs": True, "as": "params", "addresses": {}, "text": [], "templates": []}
    return {key: value for key, value in options.items() if value != usual.get(key)}


def templates_of(
    lines: list[str], present: Templates, is_private: Callable[[str], bool]
) -> list[TemplateReport]:
    """The templates to add to the present ones, the commonest first."""
    naming, unexplained = present.naming, [line for line in lines if not present.match(line)]
    texts = mine(spread(unexplained, _LINES_MINED), is_private, naming)
    if isinstance(naming, Roles):
        every, some = Templates([*present.texts, *texts], naming), set(spread(lines, _LINES_MINED))
        texts = with_telling_names(texts, every, some, is_private)
    counts = Counter(found[0].text for found in map(Templates(texts, naming).match, unexplained) if found)
    return [TemplateReport(template=text, count=counts[text]) for text in texts if counts[text]]


def privacy(registry: Registry, secrets: Collection[str]) -> Callable[[str], bool]:
    """A test of whether a word must stay out of a pipeline, as each word of the `secrets` must."""
    personal = [each for each in registry.recognizers.values() if each.personal]
    secret_words = {word for secret in secrets for word in _WORD.findall(secret.casefold())}

    @cache
    def is_private(word: str) -> bool:
        if word.casefold() in secret_words:
            return True
        is_everyday = len(word) < 3 or word.lower() in _EVERYDAY
        return not is_everyday and any(registry.passes(each, word) for each in personal)

    return is_private


def _personal_values(studies: Iterable[Study]) -> set[str]:
    """The personal values of other columns, which a message may repeat."""
    personal = (each for each in studies if each.is_personal or str(each.keys[-1]).lower() in _PERSON_NAMES)
    return {cell for study in personal for cell in study.view.cells}


def _described(name: str, messages: list[Message], templates: Templates, faults: Faults) -> Study:
    """A study of the params of some records. Their commonest members get statistics, and none is converted."""
    some = spread(sorted(pair for each in messages for pair in each.texts.items()), _LINES_MINED)
    rows, found = [row for row, _ in some], [params_of(text, templates) for _, text in some]
    keys = [key for key, _ in Counter(chain.from_iterable(found)).most_common()]
    common = keys[:_PARAMS_STUDIED]
    [study] = _studied(rows, [{name: params} for params in found], (), faults)
    members = [{key: each[key] for key in common if key in each} for each in found]
    study.parts = _studied(rows, members, (name,), faults)
    study.report.folded = Folded.of(keys[_PARAMS_STUDIED:])
    return study


def _studied(rows: list[int], events: list[Event], inside: tuple[str, ...], faults: Faults) -> list[Study]:
    level = Level(len(rows), textual=False, keys=inside)
    studies = list(study_siblings(ColumnStore.of(events, rows), level, {}, faults).values())
    for report in (study.report for study in studies if study.report.type in TIMES):
        report.type, report.format, report.assumption = "text", None, None
    return studies
