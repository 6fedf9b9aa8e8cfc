"""Packed fields, each with the tokenizer that takes it apart; and log levels."""

import re

from agent import tokenizers
from agent.sdk import (
    LEVEL_WORD,
    Column,
    ColumnExample,
    Misfit,
    Recognizer,
    TokenizerName,
    Verdict,
    has_bare_keys,
    has_loose_words,
    is_level,
    is_mostly_pairs,
    read_pairs,
    syntax,
)

# A known layout is its own recognizer. A --config folder copied from 0.1.0 lists them under these names.
AccessLog, Cef = tokenizers.AccessLogDecoder, tokenizers.CefDecoder
Syslog3164, Syslog5424 = tokenizers.Syslog3164Decoder, tokenizers.Syslog5424Decoder


class JsonText(Recognizer):
    short_name = "json"
    long_name = "JSON text"
    text_true = "is a JSON object or array"
    tokenizer = tokenizers.JsonDecoder
    whole_lines, in_logs = False, True
    min_share = 0.7
    examples = ('{"a": 1}', "[1, 2]")
    near_misses = ("{'a': 1}", "12")
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )

    def test(self, cell: str) -> bool:
        try:
            return cell[0] in "{[" and tokenizers.JsonDecoder().decode(cell) is not None
        except Misfit:
            return False

    def judge(self, column: Column) -> Verdict | None:
        return Verdict("the values have this layout", 3)


class KeyValue(Recognizer):
    short_name = "key_value"
    long_name = "key=value pairs"
    text_true = "holds key=value pairs"
    tokenizer = tokenizers.KeyValueDecoder
    whole_lines, in_logs = False, True
    min_share = 0.5  # text with no pairs passes through the tokenizer untouched
    examples = ('level=info msg="queue drained"', "a=1;b=2")
    near_misses = ("x=1", "the job ran with retries=2 and then stopped with code=1 after a long wait")
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )

    def test(self, cell: str) -> bool:
        """Pairs after a time or a level are a log line, whose header must be parsed first."""
        if not is_mostly_pairs(cell):
            return False
        lead = read_pairs(cell)[1][:200]
        return not (LEVEL_WORD.match(lead.lstrip("[")) or re.search(syntax.TIME, lead))

    def judge(self, column: Column) -> Verdict | None:
        return Verdict("the values are mostly pairs", 0.5)

    def tokenizers(self, column: Column) -> dict[str, TokenizerName]:
        cells = list(filter(self.test, column.cells))
        if has_bare_keys(cells)[0]:
            return {self.long_name: tokenizers.LogfmtDecoder}
        return {self.long_name: tokenizers.PairsAmongWords if has_loose_words(cells) else self.tokenizer}


class LogLevel(Recognizer):
    short_name = "log_level"
    long_name = "Log level"
    text_true = "is a log level"
    header_words = ("level", "severity", "lvl", "loglevel")
    examples = ("INFO", "warn", "DBG")
    near_misses = ("high", "log")
    column_examples = (
        ColumnExample("severity", ["ERROR"]),
        ColumnExample("x", ["INFO", "WARN"]),
        ColumnExample("outcome", ["ERROR"], means=False),
    )

    def test(self, cell: str) -> bool:
        return is_level(cell)

    def judge(self, column: Column) -> Verdict | None:
        return super().judge(column) or (Verdict("the values are levels") if len(column.cells) > 1 else None)
