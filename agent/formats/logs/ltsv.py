"""Labelled tab-separated values."""

import re
from collections.abc import Iterator

from agent.formats.format import CouldWin, Format, Reading
from agent.formats.logs.walk import MOST, mostly
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.values.jsontext import Event
from agent.values.names.words import spread
from agent.values.text.pairs import add_pair

_LABELLED = re.compile(r"([A-Za-z_][\w.-]*+):(?!//)(.*)")
_LINES_SEEN = 24


class Ltsv(Format):
    """Lines of `label:value` between tabs. The labels are the columns."""

    names = ("ltsv",)
    title = "An LTSV log"
    announces_itself = True

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        are_labelled = (len(_pairs_in(line) or ()) > 1 for line in spread(sample.filled, _LINES_SEEN))
        if sample.insisted or (mostly(are_labelled, MOST) and _pairs_in(sample.filled[0])):
            yield Reading(cls.around(sample))

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self.decoder(), limits)


def _pairs_in(line: str) -> Event | None:
    pairs: Event = {}
    for cell in filter(None, line.split("\t")):
        if not (labelled := _LABELLED.fullmatch(cell)):
            return None
        add_pair(pairs, labelled[1], labelled[2] or None)
    return pairs


class _Reader(LineReader):
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if pairs := _pairs_in(line):
                out.add(line, pairs, number)
            elif line.strip():
                out.fail_at_line(number, line, "has a cell with no label")
        return len(lines)
