"""Which format a sample is in. Formats that announce themselves go first; then a table and a log compete."""

import re
from collections.abc import Iterable
from contextlib import suppress

from agent.errors import SourceError
from agent.formats.binary.xlsx import ZIP, detect_xlsx
from agent.formats.documents.json import detect_json, looks_like_json
from agent.formats.documents.xml import detect_xml
from agent.formats.format import Format, Source
from agent.formats.judge import TableClaim
from agent.formats.logs.keyvalue import looks_like_pairs
from agent.formats.logs.layout import Layout, find_layout
from agent.formats.logs.w3c import detect_w3c
from agent.formats.reader import split_lines
from agent.formats.tables.delimited import best_dialect, detect_delimited
from agent.formats.tables.fixed import detect_fixed
from agent.formats.terms import CellJudge
from agent.formats.text import Decoder, guess_encoding, is_unicode
from agent.limits import Limits
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.sdk import Recognizer
from agent.values.words import spread

_HEAD_BYTES = 1 << 20
_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(\s+[\w:.-]+=|\s*/?>\s*<))")
_XML_ENCODING = re.compile(rb"<\?xml [^>]{0,80}encoding=['\"]([\w-]+)")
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
    declared = _XML_ENCODING.match(data)
    if declared and "encoding" not in given.given and not is_unicode(source.encoding):
        with suppress(ValueError):
            named = Source(encoding=declared[1].decode().lower())
            source = source if is_unicode(named.encoding) else given.filled(encoding=named.encoding)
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
    if wanted == "lines":
        return _log(source, find_layout(filled))
    if wanted == "fixed":
        if fixed := detect_fixed(lines, source):
            return fixed
        raise SourceError("No fixed columns can be seen. Give widths, such as widths=5,22,20.")
    if not wanted and _are_single_values(spread(filled[1:], 24), registry):
        return detect_delimited(lines, ends, source.filled(delimiter=",", quote='"', escape=None))
    judge = CellJudge(lambda cell: any(_passes(each, cell, registry) for each in _telling(registry)))
    trial = best_dialect(lines, ends, source, registry.separators, judge)
    claim = TableClaim(filled, trial, detect_delimited(lines, ends, trial.source))
    if wanted or not filled or (claim.is_clear and not claim.may_be_aligned):
        return claim.table
    fixed = detect_fixed(lines, source) if claim.may_be_aligned else None
    layout = find_layout(filled) if may_be_log else None
    if layout and claim.loses_to(layout, fixed):
        return _log(source, layout)
    return fixed or (_log(source, None) if may_be_log and claim.is_prose else claim.table)


def _log(source: Source, layout: Layout | None) -> Source:
    return source.filled(format="lines", **({"record_start": layout.record_start} if layout else {}))


def _are_single_values(lines: list[str], registry: Registry) -> bool:
    """Whether each line is one address or the like, whose own signs are no delimiters."""
    delimiters = {" ", *registry.separators} - {":"}
    if not lines or any(mark in line.strip(" ") for line in lines for mark in delimiters):
        return False
    return any(all(_passes(each, line.strip(), registry) for line in lines) for each in _telling(registry))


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
