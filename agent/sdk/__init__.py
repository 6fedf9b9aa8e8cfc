"""The base classes for plug-ins, and every helper that the built-in ones use."""

from agent.errors import Misfit, Unavailable, shown
from agent.sdk.column import Column, ColumnExample, Verdict
from agent.sdk.connectors import BatchId, Connector, Input, Output
from agent.sdk.faxe import Faxe
from agent.sdk.formats import FileFormat, LineFormat, RecordFormat
from agent.sdk.layout import LogLayout
from agent.sdk.points import Batch, Point
from agent.sdk.recognizer import NumberRecognizer, Recognizer, TokenizerName
from agent.sdk.splitcounter import BaseSplitCounter, SplitCounter
from agent.sdk.tokenizer import Entries, FieldTokenizer
from agent.values.addresses import Address
from agent.values.booleans import BOOLEAN_WORDS
from agent.values.jsontext import as_json, decode_whole, depth_of
from agent.values.levels import LEVEL_WORD, is_level
from agent.values.names.words import fold
from agent.values.numeric.numbers import Notation, Number, exact
from agent.values.text import syntax
from agent.values.text.pairs import (
    add_pair,
    has_bare_keys,
    has_loose_words,
    is_mostly_pairs,
    read_pairs,
    with_words_apart,
)
from agent.values.times.calendars import day_names, month_names, name_key
from agent.values.times.epochs import CountFormat
from agent.values.times.format import TimeFormat
from agent.values.times.zones import offset_text, zone_names

__all__ = [
    "BOOLEAN_WORDS",
    "LEVEL_WORD",
    "Address",
    "BaseSplitCounter",
    "Batch",
    "BatchId",
    "Column",
    "ColumnExample",
    "Connector",
    "CountFormat",
    "Entries",
    "Faxe",
    "FieldTokenizer",
    "FileFormat",
    "Input",
    "LineFormat",
    "LogLayout",
    "Misfit",
    "Notation",
    "Number",
    "NumberRecognizer",
    "Output",
    "Point",
    "Recognizer",
    "RecordFormat",
    "SplitCounter",
    "TimeFormat",
    "TokenizerName",
    "Unavailable",
    "Verdict",
    "add_pair",
    "as_json",
    "day_names",
    "decode_whole",
    "depth_of",
    "exact",
    "fold",
    "has_bare_keys",
    "has_loose_words",
    "is_level",
    "is_mostly_pairs",
    "month_names",
    "name_key",
    "offset_text",
    "read_pairs",
    "shown",
    "syntax",
    "with_words_apart",
    "zone_names",
]
