"""Files whose lines are key=value pairs, such as logfmt. The keys are the columns."""

from collections.abc import Iterator

from agent.formats.format import CouldWin, Format, Reading
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.values.pairs import opens_with_pairs, read_pairs
from agent.values.words import spread

_LINES_SEEN, _CHARACTERS_SEEN = 24, 4000
_PAIRED_SHARE = 0.7


class KeyValue(Format):
    """logfmt and other key=value lines. The keys are the columns."""

    names = ("keyvalue",)
    title = "Lines of key=value pairs"
    announces_itself = True

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        lines = [line[:_CHARACTERS_SEEN] for line in spread(sample.filled, _LINES_SEEN) if line[0] != "#"]
        if sample.insisted or sum(map(opens_with_pairs, lines)) >= _PAIRED_SHARE * len(lines) > 0:
            yield Reading(cls.around(sample))

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self.decoder(), limits)


class _Reader(LineReader):
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if line.startswith("#"):
                out.put_aside(number, line, "comment")
            elif line.strip():
                pairs, lead = read_pairs(line)
                if lead:
                    out.fail(line, f"line {number} does not start with a key=value pair")
                else:
                    out.add(line, pairs)
        return len(lines)
