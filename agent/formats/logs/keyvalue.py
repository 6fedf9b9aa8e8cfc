"""Files whose lines are key=value pairs, such as logfmt. The keys are the columns."""

from collections.abc import Iterator

from pydantic import Field as Option

from agent.formats.format import CouldWin, Format, Reading, SourceQuestion
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values.pairs import has_bare_keys, opens_with_pairs, read_pairs
from agent.values.words import spread

_LINES_SEEN, _CHARACTERS_SEEN = 24, 4000
_PAIRED_SHARE = 0.7
_LINES_WEIGHED = 200
_BARE_KEYS = {True: "Keys of their own, which are true", False: "Part of the value before them"}


class KeyValue(Format):
    """logfmt and other key=value lines. The keys are the columns."""

    names = ("keyvalue",)
    title = "Lines of key=value pairs"
    announces_itself = True

    bare_keys: bool = Option(
        default=False,
        description="Whether a word with no `=` is a key that is true, or else part of the value before it.",
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        lines = [line[:_CHARACTERS_SEEN] for line in spread(sample.filled, _LINES_SEEN) if line[0] != "#"]
        known = map(sample.registry.known_layout, filter(opens_with_pairs, lines))
        if (
            sample.insisted
            or sum(not (each and each.whole_lines) for each in known) >= _PAIRED_SHARE * len(lines) > 0
        ):
            weighed = [line[:_CHARACTERS_SEEN] for line in spread(sample.filled, _LINES_WEIGHED)]
            are_bare, is_sure = has_bare_keys(weighed)
            choices = [(_BARE_KEYS[each], {"bare_keys": each}) for each in (are_bare, not are_bare)]
            question = SourceQuestion("Some words have no = after them. What are they?", choices)
            yield Reading(
                cls.around(sample, **{"bare_keys": True} if are_bare else {}),
                questions=() if is_sure or "bare_keys" in sample.given else (question,),
            )

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self.decoder(), self.bare_keys, limits)


class _Reader(LineReader):
    def __init__(self, decoder: Decoder, bare_keys: bool, limits: Limits) -> None:
        super().__init__(decoder, limits)
        self._bare_keys = bare_keys

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if line.startswith("#"):
                out.put_aside(number, line, "comment")
            elif line.strip():
                pairs, lead = read_pairs(line, self._bare_keys)
                if lead:
                    out.fail(line, f"line {number} does not start with a key=value pair")
                else:
                    out.add(line, pairs)
        return len(lines)
