"""The contest of readings. The head of the sample is read with each, and all are scored by the same terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, zip_longest

from agent.formats.detection.cellmarks import CellMarks
from agent.formats.detection.terms import Result, Terms, measure, read_head
from agent.formats.format import Format, Reading
from agent.formats.sample import Sample

_CLOSE = 0.05  # the share of the winner's score by which a reading that differs in every record may trail it
_HEAD_LINES, _FEWEST_LINES = 250, 30
_HEAD_CHARACTERS, _MOST_CHARACTERS = 32_000, 256_000
_ANY_WIDTH = 1 << 62


@dataclass(frozen=True)
class Trial:
    reading: Reading
    result: Result
    terms: Terms


def ranked(kinds: Iterable[type[Format]], sample: Sample) -> list[Trial]:
    """Try each format's readings, and give the trials best first. Of equal scores, the first proposed wins.

    A trial is left out if a better one gives the same records.
    """
    head, is_whole = _head(sample)
    marks, trials = CellMarks(sample), list[Trial]()
    # Too many columns must get the winner refused, not make it lose.
    limits = replace(sample.limits, max_columns=_ANY_WIDTH)

    def could_win(at_best: float) -> bool:
        return all(at_best >= trial.terms.score * (1 - _CLOSE) for trial in trials)

    # Formats that announce themselves go first, as their high scores make most other trials needless.
    for kind in sorted(kinds, key=lambda kind: not kind.announces_itself):
        for reading in kind.propose(sample, could_win):
            result = read_head(reading, head, is_whole, sample.given, limits)
            trials.append(Trial(reading, result, measure(result, reading, marks)))
    distinct: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: -round(trial.terms.score, 6)):
        if all(_difference(trial.result, better.result) for better in distinct):
            distinct.append(trial)
    return distinct


def close_calls(trials: list[Trial]) -> list[Trial]:
    """The other readings that explain the records in which they differ about as well as the winner does."""
    if not trials:
        return []
    best, *others = trials
    return [trial for trial in others if _is_close(trial, best)]


def _is_close(trial: Trial, best: Trial) -> bool:
    """A user's format that has lost is always offered. If one has won, only other users' formats are offered."""
    if trial.reading.is_declared or best.reading.is_declared:
        return trial.reading.is_declared
    least = best.terms.score * (1 - _CLOSE * _difference(trial.result, best.result))
    return trial.reading.source.format not in best.reading.refines and trial.terms.score > least


def _difference(one: Result, other: Result) -> float:
    """The share of the records whose values differ between two results."""
    pairs = list(zip_longest(one.records, other.records))
    return sum(not (a and b and a.filled == b.filled) for a, b in pairs) / max(1, len(pairs))


def _head(sample: Sample) -> tuple[str, bool]:
    """The first lines, and whether they are the whole sample."""
    title = sample.given.get("skip_rows", 0)
    lines = sample.lines[title : title + _HEAD_LINES]
    fitting = sum(size <= _HEAD_CHARACTERS for size in accumulate(map(len, lines)))
    lines = lines[: max(fitting, _FEWEST_LINES)]
    if title + len(lines) < len(sample.lines):
        lines = _outside_quotes(lines)
    count = title + len(lines)
    head = "".join(line + end for line, end in zip(sample.lines[:count], sample.ends, strict=False))
    is_whole = count >= len(sample.lines) and not sample.is_cut_short and len(head) <= _MOST_CHARACTERS
    return head[:_MOST_CHARACTERS], is_whole


def _outside_quotes(lines: list[str]) -> list[str]:
    """Drop the last lines, if they are part of a quoted cell that goes on past them."""
    quotes = list(accumulate(line.count('"') for line in lines))
    closed = [count for count, so_far in enumerate(quotes, start=1) if so_far % 2 == 0]
    return lines[: closed[-1]] if closed and closed[-1] > len(lines) / 2 else lines
