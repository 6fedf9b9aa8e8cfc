"""The source in words, the evidence for it, and the questions about it."""

import re
from collections.abc import Iterator
from dataclasses import astuple

from agent.formats import Detection, Format
from agent.formats.abilities import ImpliedByKeys
from agent.formats.detection.judge import Trial
from agent.formats.detection.terms import Terms
from agent.formats.keys import to_query
from agent.formats.text import LIKELY, is_unicode
from agent.scrutinizer.columns.statistics import clipped
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Choice, Question, ReadingReport
from agent.values.names.words import counted

_READINGS_SHOWN = 5
_CELLS_SHOWN = 6
_WORDS_SHOWN, _BYTES_SEARCHED = 4, 1 << 22


def summary(detection: Detection, source: Format, records: int, columns: int, files: int) -> str:
    if detection.unknown:
        return f"{detection.unknown.sentence} The pipeline gives its {counted(records, 'line')} whole."
    counts = f"{counted(records, 'record')}, {counted(columns, 'field')}"
    if files == 1:
        return f"{source.describe()}: {counts}."
    return f"{files:,} files: {counts}. The first: {source.describe()}."


def advice_on_unknown(detection: Detection) -> list[str]:
    if not detection.unknown:
        return []
    best = detection.trials[0].reading.source
    keys = " and ".join(
        f"{key}={value}" for key, value in _query(best).items() if key in ("format", "delimiter")
    )
    return [
        "To teach the agent this format, write a plug-in: docs/own-formats.md shows how. "
        f"To have the best reading that it found all the same, give {keys}."
    ]


def readings(detection: Detection) -> list[ReadingReport]:
    """The best readings, after "none of these" if that has won."""
    found = [
        ReadingReport(
            summary=trial.reading.source.describe(),
            query=_query(trial.reading.source),
            score=round(trial.terms.score, 3),
            terms=Terms(*(round(term, 3) for term in astuple(trial.terms))),
        )
        for trial in detection.trials[:_READINGS_SHOWN]
    ]
    if not detection.unknown:
        return found
    score = round(detection.unknown.score, 3)
    none = ReadingReport(
        summary="None of these", query={"format": "lines"}, score=score, terms=Terms(score, 1, 1, 1, 1, 1)
    )
    return [none, *found]


def source_questions(data: bytes, detection: Detection, options: Options) -> Iterator[Question]:
    if "encoding" not in options.source and not is_unicode(detection.source.encoding):
        yield _which_encoding(data + options.rest.undecoded, detection.source)
    if close_calls := detection.close_calls:
        yield _which_reading([detection.trials[0], *close_calls])
    for text, choices in detection.questions:
        offered = [
            Choice(label=clipped(label), query={key: to_query(value) for key, value in keys.items()})
            for label, keys in choices
        ]
        yield Question(column=None, text=text, choices=offered)


def _query(source: Format) -> dict[str, str]:
    telling = source.implied_by if isinstance(source, ImpliedByKeys) else ()
    return {key: to_query(value) for key, value in source.keys.items() if key in ("format", *telling)}


def _which_reading(trials: list[Trial]) -> Question:
    """The question shows the first record that the best two readings differ on, as each reading has it."""
    records = [[record.filled for record in trial.result.records] for trial in trials]
    place = next((at for at, (one, other) in enumerate(zip(*records[:2], strict=False)) if one != other), 0)

    def choice(trial: Trial, cells: list[list[str]]) -> Choice:
        shown = cells[place][:_CELLS_SHOWN] if place < len(cells) else []
        example, source = " ".join(f"[{clipped(cell)}]" for cell in shown), trial.reading.source
        return Choice(label=f"{source.describe()}: {example}", query=_query(source))

    text = "The sample can be read in more than one way, and was read in the first. Which is right?"
    return Question(column=None, text=text, choices=list(map(choice, trials, records)))


def _which_encoding(data: bytes, source: Format) -> Question:
    """A legacy encoding is only ever a guess, so show a few words as each likely one reads them."""
    words: dict[bytes, None] = {}
    for match in re.finditer(rb"[\x80-\xff][\x40-\xff]{0,24}", data):
        lead = re.search(rb"[A-Za-z]*\Z", data[max(0, match.start() - 12) : match.start()])
        words[(lead[0] if lead else b"") + match[0]] = None
        if len(words) == _WORDS_SHOWN or match.start() > _BYTES_SEARCHED:
            break
    decoded: dict[str, str] = {}
    for encoding in (source.encoding, *LIKELY):
        text = " ".join(word.decode(encoding, "replace") for word in words)
        if encoding in (source.encoding, "utf-8") or "\ufffd" not in text:
            decoded.setdefault(text, encoding)
    choices = [
        Choice(label=f"{encoding}: {text}", query={"encoding": encoding})
        for text, encoding in decoded.items()
    ]
    text = f"The text is not UTF-8, and was read as {source.encoding}. Which looks right?"
    return Question(column=None, text=text, choices=choices)
