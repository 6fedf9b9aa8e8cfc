"""From the pairs that were found to the `map` step, and to what the report says and asks of it."""

from collections.abc import Iterator, Mapping
from typing import Any

from agent.errors import AgentError, did_you_mean, shown
from agent.pipeline.steps.mapping.schemas import UNMAPPED
from agent.schema import Field, Schema
from agent.schema.cells import is_time
from agent.schema.model import overlap
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Choice, Question, Suggestion, TargetFieldReport, TargetReport
from agent.scrutinizer.suggestions import suggest
from agent.scrutinizer.targets.evidence import MOSTLY, Match
from agent.scrutinizer.targets.matching import Matching, Pairing
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import Target, TargetField
from agent.values.jsontext import as_text
from agent.values.words import some_of

_MESSAGE = "message"  # the field of a target in which its phrases are looked for
_NAMED = 6
_OR = " or "


class TargetMapping:
    def __init__(self, target: Target, sources: list[Source], schema: Schema, options: Options) -> None:
        """`schema` is that of the events that will come to the step."""
        self._target, self._sources, self._options = target, sources, options
        answers = _answers(options.map, target, sources, schema)
        self._pairings = Matching(target, sources, answers).pairings

    @property
    def _settled(self) -> list[Match]:
        return [match for each in self._pairings.values() for match in each.matches]

    @property
    def types(self) -> dict[str, str]:
        """The type that the target gives to each column which is not read as that yet."""
        return {
            each.source.study.field: each.fit.type
            for each in self._settled
            if each.fit.type and each.source.study
        }

    @property
    def suggestions(self) -> list[Suggestion]:
        rules = {address: self._rule(each) for address, each in self._pairings.items()}
        fields = {address: rule for address, rule in rules.items() if rule}
        step = {"fields": fields} | ({"add_column": False} if self._target.is_a_table else {})
        mapping = suggest(
            "map", f"Map the fields onto {self._target.name}", {"map": step}, True, self._options
        )
        text = f"Drop {UNMAPPED}, which holds what {self._target.name} has no place for"
        dropping = suggest(f"drop:{UNMAPPED}", text, {"drop": {"fields": [UNMAPPED]}}, False, self._options)
        return [mapping, dropping] if mapping.applied else [mapping]

    def _rule(self, pairing: Pairing) -> dict[str, Any]:
        """Nothing for a field that no event can have, unless that is to fail."""
        field, sources = pairing.wanted.field, pairing.sources
        loose = [each for each in sources if self._target.is_sparse or each.is_in_a_message]
        messages = (
            self._addresses_of(_MESSAGE) if field.phrases and (sources or not pairing.is_answered) else []
        )
        origins = {
            "from": _one_or_all([each.address for each in sources if each not in loose]),
            "maybe_from": _one_or_all([each.address for each in loose]),
            "beside": {
                source: _one_or_all(self._addresses_of(other)) for source, other in pairing.beside.items()
            },
            "phrases": messages and field.phrases,
            "phrases_in": _one_or_all(messages),
            "midnight": not self._target.is_sparse and _has_only_dates(field, sources),
        }
        origins = {option: value for option, value in origins.items() if value}
        options = {key: value for key, value in field.options.items() if sources or key != "spellings"}
        return origins | options if origins or field.rule.required or field.rule.required_in else {}

    def _addresses_of(self, address: str) -> list[str]:
        return [each.address for each in self._pairings[address].sources] if address in self._pairings else []

    @property
    def questions(self) -> list[Question]:
        zones = (
            _zone_question(each) for each in self._settled if each.field.rule.zoned and _lacks_a_zone(each)
        )
        return [*(_question(each) for each in self._pairings.values() if each.choices), *zones]

    @property
    def warnings(self) -> Iterator[str]:
        yield from self._target.warnings
        for address, pairing in self._pairings.items():
            if pairing.wanted.field.is_required and not pairing.sources:
                yield (
                    f"The required field {address} has no source, so every record fails. "
                    f"Name its column, as in map.{address}=COLUMN, or give it a value in the map step."
                )
            if not self._target.is_sparse and _has_only_dates(pairing.wanted.field, pairing.sources):
                zone = " in UTC" * bool(pairing.wanted.field.rule.zoned)
                yield f"{address} is a timestamp and its source has dates, so each stands for its midnight{zone}."
        for match in self._settled:
            if match.field.rule.zoned is None and not self._target.is_a_table and _lacks_a_zone(match):
                source = match.source.address
                yield f"{match.field.address} has no offset, as {source} has none. zone.{source}=UTC gives it one."
        is_wanted = f"drop:{UNMAPPED}" not in self._options.settings.apply
        if (
            self._target.is_a_table
            and is_wanted
            and not self._target.lists_unmapped
            and (rest := self._unmapped)
        ):
            yield (
                f"The table has no place for {some_of(rest, _NAMED)}. Events keep them under {UNMAPPED}, "
                f"which is loaded only if the table has a JSON column {UNMAPPED} or _extra."
            )

    @property
    def _unmapped(self) -> list[str]:
        taken = [each.source.keys for each in self._settled]
        holders = {each.keys[:-1] for each in self._sources}
        leaves = (each for each in self._sources if each.keys not in holders)
        return [each.address for each in leaves if not any(overlap(each.keys, keys) for keys in taken)]

    @property
    def report(self) -> TargetReport:
        fields = list(map(self._report_on, self._pairings.values()))
        columns = [each.address for each in self._sources]
        return TargetReport(name=self._target.name, fields=fields, unmapped=self._unmapped, columns=columns)

    def _report_on(self, pairing: Pairing) -> TargetFieldReport:
        field = pairing.wanted.field
        reasons = [each.why for each in pairing.matches] + ["where the message says it"] * (
            "phrases" in self._rule(pairing)
        )
        states = {"answered": pairing.is_answered, "asked": pairing.choices, "matched": reasons, "none": True}
        return TargetFieldReport.model_validate(
            {
                "field": field.address,
                "type": field.rule.type,
                "required": field.is_required,
                "description": field.description,
                "state": next(filter(states.get, states)),
                "sources": [each.address for each in pairing.sources],
                "why": "; ".join(dict.fromkeys(reasons)),
            }
        )


def _one_or_all(addresses: list[str]) -> str | list[str]:
    return addresses[0] if len(addresses) == 1 else addresses


def _has_only_dates(field: TargetField, sources: list[Source]) -> bool:
    return field.rule.type == "timestamp" and any(each.type == "date" for each in sources)


def _lacks_a_zone(match: Match) -> bool:
    """Only a column that a step converts can be given one."""
    source = match.source
    is_converted = match.field.rule.type == "timestamp" and source.type == "timestamp"
    return is_converted and any(is_time(each, "timestamp") for each in source.distinct)


def _zone_question(match: Match) -> Question:
    source = match.source.address
    text = (
        f"{match.field.address} needs an offset, and {source} has none. In which zone is "
        f"{match.source.distinct[0]}? For any other, answer as in zone.{source}=Europe/London."
    )
    return Question(column=None, text=text, choices=[Choice(label="UTC", query={f"zone.{source}": "UTC"})])


def _question(pairing: Pairing) -> Question:
    """An answer names all the field's sources, so each choice repeats those that it has."""
    field, known = pairing.wanted.field, [each.address for each in pairing.sources]

    def choice(label: str, *added: str) -> Choice:
        return Choice(label=label, query={f"map.{field.address}": _OR.join([*known, *added])})

    choices = [choice(_label(each), each.source.address) for each in pairing.choices]
    choices.insert(len(choices) if pairing.has_a_guess else 0, choice("None of them"))
    further = f" in records that lack {some_of(known, _NAMED)}" if known else ""
    text = f"Which column is the target's {'required field ' * field.is_required}{field.address}{further}?"
    return Question(column=None, text=text, choices=choices)


def _label(match: Match) -> str:
    example = [f"such as {shown(as_text(each))}" for each in match.source.distinct[:1]]
    misfit = f"but {match.fit.why_not}" if match.fit.share < MOSTLY and match.fit.why_not else ""
    return f"{match.source.address} ({'; '.join(filter(None, [*example, match.why, misfit])) or 'empty'})"


def _answers(
    given: Mapping[str, str], target: Target, sources: list[Source], schema: Schema
) -> dict[TargetField, list[Source]]:
    """A field may be named by its address or, as `a.b` for `["a.b"]`, by its plain name."""
    fields = {name: each for each in target.fields for name in (".".join(each.keys), each.address)}
    known = {name: each for each in sources for name in (".".join(each.keys), each.address)}
    answers, problems = {}, {}
    for name, answer in given.items():
        chosen = [answer] if answer in known else [each for each in answer.split(_OR) if each]
        if name not in fields:
            problems[f"map.{name}"] = f"The target has no field {name!r}.{did_you_mean(name, fields)}"
        elif lacking := [
            each for each in chosen if each not in known and not _is_inside_a_value(each, schema)
        ]:
            problems[f"map.{name}"] = (
                f"The sample has no column {lacking[0]!r}.{did_you_mean(lacking[0], known)}"
            )
        else:
            answers[fields[name]] = [known.get(each) or _unseen(each) for each in chosen]
    if problems:
        raise AgentError(*problems.values()).blaming(problems)
    return answers


def _is_inside_a_value(address: str, schema: Schema) -> bool:
    """As `point[0]` is. Its list is a source, but its items are not."""
    keys = Field(address).keys
    return any(isinstance(key, int) for key in keys) and None not in keys and schema.may_have(address)


def _unseen(address: str) -> Source:
    source = Source(tuple(map(str, Field(address).keys)), "empty", None, is_in_a_message=False)
    source.address = address
    return source
