"""What the report asks, and warns, about a target's fields."""

from collections.abc import Iterator

from agent.errors import shown
from agent.schema.cells import is_time
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.targets.answers import OR
from agent.scrutinizer.targets.evidence import MOSTLY, FieldMatch
from agent.scrutinizer.targets.matching import Pairing
from agent.scrutinizer.targets.target import TAKE_ANY_TEXT, Target
from agent.values.jsontext import as_text
from agent.values.names.words import some_of

_NAMED = 6


def questions_about(pairing: Pairing) -> Iterator[Question]:
    if pairing.choices:
        yield _which_column(pairing)
    if pairing.wanted.field.rule.zoned:
        yield from map(_which_zone, filter(_lacks_a_zone, pairing.matches))


def warnings_about(pairing: Pairing, target: Target) -> Iterator[str]:
    field, name = pairing.wanted.field, pairing.wanted.field.address
    if field.is_required and not pairing.sources:
        yield (
            f"The required field {name} has no source, so every record fails. "
            f"Name its column, as in map.{name}=COLUMN, or give it a value in the map step."
        )
    if pairing.takes_dates_for_midnight:
        zone = " in UTC" * bool(field.rule.zoned)
        yield f"{name} is a timestamp and its source has dates, so each stands for its midnight{zone}."
    for match in pairing.matches:
        source = match.source.address
        if match.source.is_in_doubt and field.rule.type not in TAKE_ANY_TEXT:
            yield f"{name} cannot take the values of {source} until the question about them is answered."
        elif field.rule.zoned is None and not target.is_a_table and _lacks_a_zone(match):
            yield f"{name} has no offset, as {source} has none. zone.{source}=UTC gives it one."


def _lacks_a_zone(match: FieldMatch) -> bool:
    """Whether the source has times with no offset. Only a column that a step converts can be given a zone."""
    source = match.source
    is_converted = match.field.rule.type == "timestamp" and source.type == "timestamp"
    return is_converted and any(is_time(each, "timestamp") for each in source.distinct)


def _which_zone(match: FieldMatch) -> Question:
    source = match.source.address
    text = (
        f"{match.field.address} needs an offset, and {source} has none. In which zone is "
        f"{match.source.distinct[0]}? For any other, answer as in zone.{source}=Europe/London."
    )
    return Question(column=None, text=text, choices=[Choice(label="UTC", query={f"zone.{source}": "UTC"})])


def _which_column(pairing: Pairing) -> Question:
    """An answer names all the field's sources, so each choice repeats those that it has."""
    field, known = pairing.wanted.field, [each.address for each in pairing.sources]

    def choice(label: str, *added: str) -> Choice:
        return Choice(label=label, query={f"map.{field.address}": OR.join([*known, *added])})

    choices = [choice(_label(each), each.source.address) for each in pairing.choices]
    choices.insert(len(choices) if pairing.has_a_guess else 0, choice("None of them"))
    further = f" in records that lack {some_of(known, _NAMED)}" if known else ""
    text = f"Which column is the target's {'required field ' * field.is_required}{field.address}{further}?"
    return Question(column=None, text=text, choices=choices)


def _label(match: FieldMatch) -> str:
    example = [f"such as {shown(as_text(each))}" for each in match.source.distinct[:1]]
    misfit = f"but {match.fit.why_not}" if match.fit.share < MOSTLY and match.fit.why_not else ""
    return f"{match.source.address} ({'; '.join(filter(None, [*example, match.why, misfit])) or 'empty'})"
