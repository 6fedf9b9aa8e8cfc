"""The base classes for plug-ins. None needs a constructor or a registration call."""

from agent.sdk.column import Column, Verdict
from agent.sdk.faxe import Faxe
from agent.sdk.recognizer import NumberRecognizer, Recognizer
from agent.sdk.splitcounter import BaseSplitCounter, SplitCounter
from agent.sdk.tokenizer import FieldTokenizer

__all__ = [
    "BaseSplitCounter",
    "Column",
    "Faxe",
    "FieldTokenizer",
    "NumberRecognizer",
    "Recognizer",
    "SplitCounter",
    "Verdict",
]
