"""Which format a sample is in. Formats that announce themselves go first; then a table and a log compete."""

import re
from collections.abc import Iterable

from agent.errors import SourceError
from agent.limits import Limits
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.sdk import Recognizer
from agent.sources.cells import is_figure
from agent.sources.delimited import Trial, best_dialect, detect_delimited
from agent.sources.fit import CellJudge
from agent.sources.fixed import detect_fixed
from agent.sources.jsonfile import detect_json, looks_like_json
from agent.sources.keyvalue import looks_like_pairs
from agent.sources.layout import Layout, find_layout
from agent.sources.model import Format, Source
from agent.sources.reader import split_lines
from agent.sources.text import Decoder, guess_encoding
from agent.sources.w3c import detect_w3c
from agent.sources.xlsx import ZIP, detect_xlsx
from agent.sources.xmlfile import detect_xml
from agent.values.levels import LEVEL_WORD
from agent.values.linepattern import TIME
from agent.values.words import spread

_HEAD_BYTES = 1 << 20
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(\s+[\w:.-]+=|\s*/?>\s*<))")
_FORMAT_OF_KEY: dict[str, Format] = {
    "delimiter": "delimited",
    "quote": "delimited",
    "escape": "delimited",
    "widths": "fixed",
    "record_start": "lines",
}
_TABLE_KEYS = {"header_rows", "columns", "trim", "long_rows"}


def detect(data: bytes, given: Source, registry: Registry, limits: Limits) -> Source:
    """A whole source for this sample, around the keys that were given."""
    if data.startswith(ZIP) or given.format == "xlsx":
        return detect_xlsx(data, given, limits)
    source = given if "encoding" in given.given or not data else given.filled(encoding=guess_encoding(data))
    text = Decoder(source.encoding).decode(data[:_HEAD_BYTES], False)
    if not text.strip():
        raise SourceError(
            "Received an empty body. Send the sample as the body, or as the multipart part 'file'."
        )
    wanted = source.format or next(
        (_FORMAT_OF_KEY[key] for key in source.given if key in _FORMAT_OF_KEY), None
    )
    source = Source.model_construct(
        **{key: value for key, value in source.given.items() if key != "format" or value}
    )
    if wanted in ("json", "jsonl") or (not wanted and looks_like_json(text)):
        return detect_json(Decoder(source.encoding).decode(data, True), source, limits)
    if wanted == "xml" or (not wanted and _XML.match(text)):
        return detect_xml(Decoder(source.encoding).decode(data, True), source, limits)
    lines, ends = split_lines(text)
    if len(lines) > 1 and (len(data) > _HEAD_BYTES or not lines[-1]):
        lines.pop()
    return _detect_by_line(lines, [*ends, ""], source, wanted, registry)


def _detect_by_line(
    lines: list[str], ends: list[str], source: Source, wanted: str | None, registry: Registry
) -> Source:
    filled = [line for line in lines[source.skip_rows :][:2000] if line.strip()]
    probe = [line[:4000] for line in spread(filled, 24)]
    may_be_log = wanted == "lines" or not (wanted or _TABLE_KEYS & set(source.given))
    if wanted in ("w3c", None) and (w3c := detect_w3c(lines, source)):
        return w3c
    if wanted in ("w3c", "keyvalue"):
        return source
    if may_be_log and (known := _known_layout(filled, registry)) is not None:
        return source.filled(format="lines", **known)
    if may_be_log and not wanted and looks_like_pairs(probe):
        return source.filled(format="keyvalue")
    layout = find_layout(filled) if may_be_log else None
    log = source.filled(format="lines", **({"record_start": layout.record_start} if layout else {}))
    if wanted == "lines":
        return log
    if wanted == "fixed":
        if fixed := detect_fixed(lines, source):
            return fixed
        raise SourceError("No fixed columns can be seen. Give widths, such as widths=5,22,20.")
    judge = CellJudge(lambda cell: any(_passes(each, cell, registry) for each in _telling(registry)))
    trial = best_dialect(lines, ends, source, registry.separators, judge)
    table = detect_delimited(lines, ends, trial.source)
    if wanted:
        return table
    weak = trial.fit.width == 1 or table.delimiter in (" ", ":") or trial.fit.regular < 0.7
    fixed = detect_fixed(lines, source) if weak or _has_aligned_header(filled[0], table) else None
    if layout and _is_log(layout, trial, table, fixed, filled):
        return log
    if (
        may_be_log
        and not fixed
        and weak
        and _is_prose(filled)
        and (trial.fit.width == 1 or trial.fit.regular < 0.9)
    ):
        return source.filled(format="lines")
    return fixed or table


def _is_prose(lines: list[str]) -> bool:
    """Lines of several words each, with no short one at the top that could be a column's name."""
    counts = sorted(len(line.split()) for line in lines if line[0] != '"')
    return len(counts) == len(lines) and counts[len(counts) // 2] > 3 < len(lines[0].split())


def _telling(registry: Registry) -> Iterable[Recognizer]:
    """Recognizers whose acceptance of a cell says that it is one whole value."""
    return (each for each in registry.recognizers.values() if each.distinctive or not each.header_words)


def _passes(recognizer: Recognizer, cell: str, registry: Registry) -> bool:
    registry.announce_plugin(recognizer)
    try:
        return bool(recognizer.test(cell))
    except FAULTS:
        return False  # the scrutinizer meets the same fault, and reports it
    finally:
        registry.announce("")


def _known_layout(lines: list[str], registry: Registry) -> dict[str, str] | None:
    """Keys for the source, if a recognizer with a tokenizer takes the lines."""
    flush = [line.strip() for line in lines if line[0] not in " \t"]
    for recognizer in registry.recognizers.values():
        if not (recognizer.tokenizer and recognizer.whole_lines and flush):
            continue
        passed = [_passes(recognizer, line, registry) for line in spread(flush, 24)]
        is_header = not passed[0] and re.fullmatch(r"[^\W\d][\w,;\t|-]*( \w+)?", flush[0])
        if sum(passed) >= min(recognizer.min_share, 0.7) * len(passed) and any(passed) and not is_header:
            return {"record_start": "%{:char}"} if len(flush) < len(lines) else {}
    return None


def _has_aligned_header(first: str, table: Source) -> bool:
    return (
        bool(table.delimiter)
        and str(table.delimiter) not in first
        and len(re.findall(r"\S {2,}\S", first)) >= 2
    )


def _is_log(layout: Layout, trial: Trial, table: Source, fixed: Source | None, lines: list[str]) -> bool:
    """A table has a header, or at least regular rows in which the time is a cell of its own."""
    time = re.compile(TIME)
    first_is_record = bool(time.search(lines[0]) or LEVEL_WORD.match(lines[0].lstrip("[")))
    if fixed:
        return not fixed.header_rows or first_is_record or fixed.skip_rows > 0
    rows = [row for row in trial.rows if row.line > table.skip_rows and row.filled]
    header, body = rows[: table.header_rows], rows[table.header_rows :]
    headed = (
        bool(header) and not time.search(header[0].text) and not (first_is_record and not table.skip_rows)
    )
    if trial.fit.width == 1 or table.delimiter in (" ", ":"):
        return not (
            headed and trial.fit.regular > 0.95 and (trial.fit.width > 1 or len(header[0].text.split()) <= 3)
        )
    if headed and trial.fit.regular > 0.6 and len(header[0].cells) > 1:
        return False
    cells = [cell.strip() for row in spread(body, 20) for cell in row.cells]
    count = len(spread(body, 20))
    own_cell = (
        sum(bool(time.fullmatch(cell)) or (":" in cell and is_figure(cell)) for cell in cells) >= 0.8 * count
    )
    cut = (
        table.delimiter == ","
        and sum(bool(re.search(r":\d\d,\d{3}[ \]|]", row.text)) for row in body) > len(body) / 2
    )
    if not (layout.has("time") or layout.has("level")):
        return trial.fit.regular < 0.9
    if table.delimiter == "|" and sum(row.cells[-1].count(" ") > 1 for row in body) > len(body) / 2:
        return True  # a message comes last, and may hold the delimiter
    level_cell = sum(bool(LEVEL_WORD.fullmatch(cell)) for cell in cells) >= 0.8 * count
    if layout.has("level") and (not level_cell or table.delimiter not in (",", ";")):
        return layout.has("time") or not level_cell
    return trial.fit.regular < 0.9 or cut or not own_cell
