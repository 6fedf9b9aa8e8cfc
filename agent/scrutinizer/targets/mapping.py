"""From the pairs that were found to the `map` step, and to what the report says and asks of it."""

from collections.abc import Iterator
from typing import Any, Literal

from agent.pipeline.steps.mapping.schemas import UNMAPPED
from agent.schema import Schema
from agent.schema.model import parents_of
from agent.schema.names import name_key
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Question, Suggestion, TargetFieldReport, TargetReport
from agent.scrutinizer.suggesting.suggestions import suggest
from agent.scrutinizer.targets.answers import answered_sources
from agent.scrutinizer.targets.evidence import FieldMatch
from agent.scrutinizer.targets.matching import FieldMatching, Pairing
from agent.scrutinizer.targets.questions import questions_about, warnings_about
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import Target
from agent.values.names.words import some_of

_MESSAGE = "message"  # the field of a target in which its phrases are looked for
_NAMED = 6


class TargetMapping:
    def __init__(self, target: Target, sources: list[Source], schema: Schema, options: Options) -> None:
        """`schema` is that of the events that will come to the step."""
        self._target, self._sources, self._options = target, sources, options
        self._name_keys = {name_key(each.address) for each in sources}
        answers = answered_sources(options.map, target, sources, schema)
        self._pairings = FieldMatching(target, sources, answers).pairings

    @property
    def _settled(self) -> list[FieldMatch]:
        return [match for each in self._pairings.values() for match in each.matches]

    @property
    def types(self) -> dict[str, str]:
        """The type that the target gives to each column which is not read as that yet.

        A column that also fills a text field stays text, which loses nothing.
        """
        for_text = {each.source for each in self._settled if each.field.rule.type == "text"}
        types = {}
        for source, kind in ((each.source, each.fit.type) for each in self._settled):
            if kind and source.study and (kind == "text" or source not in for_text):
                types[source.study.field] = kind
        return types

    @property
    def suggestions(self) -> list[Suggestion]:
        rules = {address: self._rule(each) for address, each in self._pairings.items()}
        fields = {address: rule for address, rule in rules.items() if rule}
        step = {"fields": fields} | ({"add_column": False} if self._target.is_a_table else {})
        text = f"Map the fields onto {self._target.name}"
        mapping = suggest("map", text, {"map": step}, True, self._options)
        text = f"Drop {UNMAPPED}, which holds what {self._target.name} has no place for"
        dropping = suggest(f"drop:{UNMAPPED}", text, {"drop": {"fields": [UNMAPPED]}}, False, self._options)
        return [mapping, dropping] if mapping.applied else [mapping]

    def _rule(self, pairing: Pairing) -> dict[str, Any]:
        """The field's rule in the `map` step. A field that no event can have gets none, unless that is to fail."""
        field = pairing.wanted.field
        found = self._sources_in_rule(pairing) | self._phrases_in_rule(pairing)
        origins = {option: value for option, value in found.items() if value}
        # A constant must not cover up a column that may say otherwise.
        unwanted = {"spellings": not pairing.sources, "value": pairing.choices}
        options = {key: value for key, value in field.options.items() if not unwanted.get(key)}
        return origins | options if origins or field.rule.required or field.rule.required_in else {}

    def _sources_in_rule(self, pairing: Pairing) -> dict[str, Any]:
        loose = [each for each in pairing.sources if self._target.is_sparse or each.is_in_a_message]
        return {
            "from": _one_or_all([each.address for each in pairing.sources if each not in loose]),
            "maybe_from": _one_or_all([each.address for each in loose]),
            "by_name": self._is_awaited(pairing),
            "beside": {
                source: _one_or_all(self._addresses_of(other)) for source, other in pairing.beside.items()
            },
            "midnight": pairing.takes_dates_for_midnight,
        }

    def _is_awaited(self, pairing: Pairing) -> bool:
        """Whether the sample lacks the field, which a later record may have."""
        is_open = not (pairing.sources or pairing.is_answered or self._target.is_sparse)
        return is_open and name_key(pairing.wanted.field.address) not in self._name_keys

    def _phrases_in_rule(self, pairing: Pairing) -> dict[str, Any]:
        is_unwanted = pairing.is_answered and not pairing.sources
        phrases, messages = pairing.wanted.field.phrases, self._addresses_of(_MESSAGE)
        if is_unwanted or not (phrases and messages):
            return {}
        return {"phrases": phrases, "phrases_in": _one_or_all(messages)}

    def _addresses_of(self, address: str) -> list[str]:
        return [each.address for each in self._pairings[address].sources] if address in self._pairings else []

    @property
    def questions(self) -> list[Question]:
        return [each for pairing in self._pairings.values() for each in questions_about(pairing)]

    @property
    def warnings(self) -> Iterator[str]:
        yield from self._target.warnings
        if not any(each.matches or each.choices or each.is_answered for each in self._pairings.values()):
            yield f"No field of the sample has a place in {self._target.name}."
        for pairing in self._pairings.values():
            yield from warnings_about(pairing, self._target)
        if self._target.is_a_table and not self._target.lists_unmapped and (rest := self._left_out):
            yield (
                f"The table has no place for {some_of(rest, _NAMED)}. Events keep them under {UNMAPPED}, "
                f"which is loaded only if the table has a JSON column {UNMAPPED} or _extra."
            )

    @property
    def _left_out(self) -> list[str]:
        """The sources that a table does not get, unless the user has dropped them. A column includes its parts."""
        if f"drop:{UNMAPPED}" in self._options.settings.apply:
            return []
        taken = {each.source.address for each in self._settled}
        return [each.address for each in self._unmapped if taken.isdisjoint(each.parents)]

    @property
    def _unmapped(self) -> list[Source]:
        taken = {each.source.keys for each in self._settled}
        holders = {each.keys[:-1] for each in self._sources}
        leaves = (each for each in self._sources if each.keys not in holders)
        return [each for each in leaves if taken.isdisjoint([each.keys, *parents_of(each.keys)])]

    @property
    def report(self) -> TargetReport:
        fields = list(map(self._report_on, self._pairings.values()))
        unmapped, columns = ([each.address for each in some] for some in (self._unmapped, self._sources))
        return TargetReport(name=self._target.name, fields=fields, unmapped=unmapped, columns=columns)

    def _report_on(self, pairing: Pairing) -> TargetFieldReport:
        field = pairing.wanted.field
        reasons = [each.why for each in pairing.matches]
        if self._phrases_in_rule(pairing):
            reasons.append("where the message says it")
        return TargetFieldReport(
            field=field.address,
            type=field.rule.type,
            required=field.is_required,
            description=field.description,
            state=_state_of(pairing, is_filled=bool(reasons)),
            sources=[each.address for each in pairing.sources],
            why="; ".join(dict.fromkeys(reasons)),
        )


def _state_of(pairing: Pairing, is_filled: bool) -> Literal["answered", "asked", "matched", "none"]:
    if pairing.is_answered:
        return "answered"
    if pairing.choices:
        return "asked"
    return "matched" if is_filled else "none"


def _one_or_all(addresses: list[str]) -> str | list[str]:
    return addresses[0] if len(addresses) == 1 else addresses
