"""What the report asks about a target's fields."""

from agent.errors import shown
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.targets.answers import OR
from agent.scrutinizer.targets.evidence import MOSTLY, Match
from agent.scrutinizer.targets.matching import Pairing
from agent.values.jsontext import as_text
from agent.values.words import some_of

_NAMED = 6


def which_zone(match: Match) -> Question:
    source = match.source.address
    text = (
        f"{match.field.address} needs an offset, and {source} has none. In which zone is "
        f"{match.source.distinct[0]}? For any other, answer as in zone.{source}=Europe/London."
    )
    return Question(column=None, text=text, choices=[Choice(label="UTC", query={f"zone.{source}": "UTC"})])


def which_column(pairing: Pairing) -> Question:
    """An answer names all the field's sources, so each choice repeats those that it has."""
    field, known = pairing.wanted.field, [each.address for each in pairing.sources]

    def choice(label: str, *added: str) -> Choice:
        return Choice(label=label, query={f"map.{field.address}": OR.join([*known, *added])})

    choices = [choice(_label(each), each.source.address) for each in pairing.choices]
    choices.insert(len(choices) if pairing.has_a_guess else 0, choice("None of them"))
    further = f" in records that lack {some_of(known, _NAMED)}" if known else ""
    text = f"Which column is the target's {'required field ' * field.is_required}{field.address}{further}?"
    return Question(column=None, text=text, choices=choices)


def _label(match: Match) -> str:
    example = [f"such as {shown(as_text(each))}" for each in match.source.distinct[:1]]
    misfit = f"but {match.fit.why_not}" if match.fit.share < MOSTLY and match.fit.why_not else ""
    return f"{match.source.address} ({'; '.join(filter(None, [*example, match.why, misfit])) or 'empty'})"
