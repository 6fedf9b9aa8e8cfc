"""The reading "none of these", which competes with the best of the others."""

from typing import NamedTuple

from agent.formats.detection.judge import Trial
from agent.formats.detection.signatures import format_named_by
from agent.formats.detection.structure import signs_among
from agent.formats.detection.terms import Result
from agent.formats.sample import Sample
from agent.formats.tables.cells import is_usual_name

_LEAST, _MOST = 0.3, 0.88  # the score if no line is part of a larger structure, and if every line is
_NAMED = 0.99  # the score if the text has the signature of a format that the agent does not read


class Unknown(NamedTuple):
    score: float
    why: str

    @property
    def sentence(self) -> str:
        return f"The data is in no format that the agent knows: {self.why}."


def none_of_these(sample: Sample, best: Trial) -> Unknown:
    """Score the best reading's lines for signs of a larger structure, unless a syntax such as JSON explains them."""
    if name := format_named_by(sample.text):
        return Unknown(_NAMED, f"it starts as {name} does")
    result = best.result
    records = [] if best.reading.source.announces_itself or _is_one_named_column(result) else result.records
    lines = [text.partition("\n")[0] for text in (*(record.text for record in records), *result.unread)]
    if result.header and best.reading.source.keys.get("trim"):  # the first cell is padded, as the others are
        lines = list(map(str.lstrip, lines))
    is_explained = not records and len(result.unread) <= len(result.records)
    share, kind = (0, "") if is_explained else signs_among(lines)
    why = f"most of its lines are {kind}" if share >= 0.5 else "no reading gives records that are alike"
    return Unknown(_LEAST + (_MOST - _LEAST) * share, why)


def _is_one_named_column(result: Result) -> bool:
    """Whether the result is one column under a usual name, such as `comment` over sentences."""
    name = result.header.text if result.header else ""
    return name.isidentifier() and is_usual_name(name) and not result.unread
