"""Log lines and packed fields. Each names the tokenizer that takes it apart."""

import re
from typing import Any

from agent import tokenizers
from agent.sdk import (
    LEVEL_WORD,
    Column,
    ColumnExample,
    FieldTokenizer,
    Misfit,
    Recognizer,
    Verdict,
    is_level,
    is_mostly_pairs,
    read_pairs,
    syntax,
)


class _Decodable(Recognizer):
    """Passes whatever its tokenizer takes, so that the two cannot disagree."""

    tokenizer: type[FieldTokenizer]
    min_share = 0.7

    def decoded(self, cell: str) -> dict[str, Any] | None:
        try:
            return self.tokenizer().decode(cell)
        except Misfit:
            return None

    def test(self, cell: str) -> bool:
        return self.decoded(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        return Verdict("the values have this layout", 3)


class AccessLog(_Decodable):
    short_name = "access_log"
    long_name = "Access log line"
    text_true = "is an Apache or nginx access log line"
    tokenizer = tokenizers.AccessLogDecoder
    examples = ('192.0.2.5 - - [19/Sep/2023:10:00:01 +0200] "GET /a HTTP/1.1" 200 512 "-" "curl/8.5.0"',)
    near_misses = ('192.0.2.5 - - [yesterday] "GET /a HTTP/1.1" 200 512',)
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )


class Syslog3164(_Decodable):
    short_name = "syslog_3164"
    long_name = "BSD syslog line"
    text_true = "is an RFC 3164 syslog line"
    tokenizer = tokenizers.Syslog3164Decoder
    examples = ("<30>Dec 31 17:15:41 mail2 dhclient[20442]: lease renewed",)
    near_misses = ("2024-05-14T09:00:01Z INFO loader: started", "Dec 31 17:15:41")
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )

    def test(self, cell: str) -> bool:
        """Many logs start with a time. Syslog has a priority too, or a host and a program."""
        fields = self.decoded(cell) or {}
        sender = [fields.get("host"), fields.get("program")]
        if any(name and is_level(name.rpartition(".")[2]) for name in sender):
            return False
        return "priority" in fields or all(sender) or fields.get("message", "").startswith("CEF:")


class Syslog5424(_Decodable):
    short_name = "syslog_5424"
    long_name = "Syslog line"
    text_true = "is an RFC 5424 syslog line"
    tokenizer = tokenizers.Syslog5424Decoder
    examples = ("<134>1 2024-07-15T12:00:00.250Z store1 backup 410 - - copy started",)
    near_misses = ("<134>2 2024-07-15T12:00:00.250Z store1 backup 410 - - copy started",)
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )


class Cef(_Decodable):
    short_name = "cef"
    long_name = "Common Event Format line"
    text_true = "is a CEF event"
    tokenizer = tokenizers.CefDecoder
    examples = ("CEF:0|Example|Gateway|2.1|boot|Started|1|src=192.0.2.12",)
    near_misses = ("CEF:0|Example|Gateway",)
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )


class JsonText(_Decodable):
    short_name = "json"
    long_name = "JSON text"
    text_true = "is a JSON object or array"
    tokenizer = tokenizers.JsonDecoder
    whole_lines = False
    examples = ('{"a": 1}', "[1, 2]")
    near_misses = ("{'a': 1}", "12")
    column_examples = (
        ColumnExample("x", examples),
        ColumnExample("x", [examples[0], "a remark", "another"], means=False),
    )

    def test(self, cell: str) -> bool:
        return cell[0] in "{[" and super().test(cell)


class KeyValue(Recognizer):
    short_name = "key_value"
    long_name = "key=value pairs"
    text_true = "holds key=value pairs"
    tokenizer = tokenizers.KeyValueDecoder
    whole_lines = False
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
