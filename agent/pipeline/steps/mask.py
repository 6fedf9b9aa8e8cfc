"""Hiding personal data."""

import hmac
import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, Self
from urllib.parse import unquote

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.step import Action, Environment, Example, Step, Texts
from agent.plugins.blame import FAULTS, blame
from agent.schema import TEXT, Schema
from agent.schema.paths import Field
from agent.sdk import Recognizer
from agent.values.jsontext import Event, as_text
from agent.values.numbers import is_number
from agent.values.syntax import IPV4

REDACTED = "***"

_SHORTEST = 4  # a shorter value turns up in other text by chance, and hiding it there would give it away
_SHORTEST_NUMBER = 7
# Where in a text a personal value may stand. Each is bounded, so the search takes linear time.
_CANDIDATES = [
    re.compile(pattern)
    for pattern in (
        r"\w[\w.@%+-]{2,250}\w",
        r"[\w.+-]{1,64}+(?:@|%40)[\w.-]{1,180}\w",
        rf"(?<!\d)(?=({IPV4}))",
        r"(?i)(?<![0-9a-z])(?=((?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{0,4}))",
        r"(?<![\w(+])(?=(\+?\(?\d{1,6}(?:\)?[ .-]?\(?\d{2,6}){1,6}))",
        r"(?<!\d)(?=(\d{4}(?:[ -]\d{4}){3}))",
        r"\b[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3}\b)?",
    )
]


class Mask(Step):
    """Hides the values of fields, and the same values wherever else in the event they occur.

    Elsewhere, a value of four characters or more is found in any letter case, and a long number however it is spaced.
    """

    kind = "mask"
    masks = True
    examples = [
        Example(
            {"fields": ["email"]},
            {"email": "desk@example.org", "note": "wrote to Desk@example.org"},
            {"email": "***", "note": "wrote to ***"},
        )
    ]

    fields: Texts = Option(default=[], description="The fields to hide.")
    method: Literal["redact", "last", "hash"] = Option(
        default="redact",
        description="`redact` gives `***`. `last` keeps the end. `hash` gives an HMAC-SHA-256 "
        "under the key in `AGENT_MASK_KEY`, so that equal values can still be joined.",
    )
    keep: int = Option(
        default=4, gt=0, description="With `last`, how many characters stay. A value no longer is redacted."
    )
    within: Texts = Option(
        default=[],
        description="The raw fields that `fields` were unpacked from. "
        "One in which a value cannot be found is redacted whole, as it may hold it escaped.",
    )
    recognizers: Texts = Option(
        default=[], description="Whatever one of these accepts is hidden too, in any text."
    )

    @model_validator(mode="after")
    def _hides_something(self) -> Self:
        if not (self.fields or self.recognizers):
            raise ValueError("give fields, recognizers or both")
        return self

    @property
    def needs(self) -> list[str]:
        return self.fields + self.within

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        for address in self.needs:
            if schema.path(address) in schema.fields:
                schema = schema.with_field(address, TEXT)
        return schema

    def secrets(self, event: Event) -> set[str]:
        return {text for name in self.fields for text in _texts(Field(name).get(event))}

    def start(self, environment: Environment) -> Action:
        known = environment.registry.recognizers
        if unknown := [name for name in self.recognizers if name not in known]:
            raise PipelineError(
                *(f"there is no recognizer {name!r}.{did_you_mean(name, known)}" for name in unknown)
            )
        hide, recognizers = self._hider(environment), [known[name] for name in self.recognizers]
        fields, within = ([Field(name) for name in names] for names in (self.fields, self.within))

        def mask(event: Event) -> None:
            slots = [
                (holder, key)
                for field in fields
                for holder, key in field.slots(event)
                if holder[key] is not None
            ]
            hidden = [(holder, key, hide(as_text(holder[key]))) for holder, key in slots]
            scrubber = _Scrubber(
                {text for holder, key in slots for text in _texts(holder[key])}, recognizers, hide
            )
            for holder, key in (slot for field in within for slot in field.slots(event)):
                if holder[key] is not None:
                    hidden.append((holder, key, scrubber.raw(as_text(holder[key]))))
            for holder, key, _ in hidden:
                holder[key] = None
            scrubber.everywhere(event, keys_too=False)
            for holder, key, text in hidden:
                holder[key] = text

        return lambda batch: batch.each(mask)

    def _hider(self, environment: Environment) -> Callable[[str], str]:
        if self.method == "last":
            return lambda text: REDACTED + text[-self.keep :] if len(text) > self.keep else REDACTED
        if self.method == "redact":
            return lambda text: REDACTED
        if not environment.mask_key:
            raise PipelineError("the method hash needs a key. Set AGENT_MASK_KEY where the agent runs.")
        key = environment.mask_key.encode()
        return lambda text: hmac.digest(key, text.encode(), "sha256").hex()[:32]


class _Scrubber:
    """Hides one event's secrets in its other text."""

    def __init__(self, secrets: set[str], recognizers: list[Recognizer], hide: Callable[[str], str]) -> None:
        self._secrets, self._recognizers, self._hide = secrets, recognizers, hide
        self._long = [secret for secret in secrets if len(secret) >= _SHORTEST]
        self._spellings = {bare for secret in secrets if len(bare := _bare(secret)) >= _SHORTEST_NUMBER}

    def raw(self, text: str) -> str:
        found = all(
            len(secret) >= _SHORTEST and next(_occurrences(secret, text), None) for secret in self._secrets
        )
        return self._scrubbed(text) if found else REDACTED

    def everywhere(self, holder: Any, keys_too: bool = True) -> None:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            value = holder[key]
            if isinstance(value, dict | list):
                self.everywhere(value)
            elif isinstance(value, str):
                holder[key] = self._scrubbed(value)
            elif is_number(value) and _bare(str(value)) in self._spellings:
                holder[key] = self._hide(str(value))
            if keys_too and isinstance(key, str) and (name := self._scrubbed(key)) != key:
                while name in holder:
                    name += "*"
                holder[name] = holder.pop(key)

    def _scrubbed(self, text: str) -> str:
        if len(text) < _SHORTEST:
            return text
        spans = [span for secret in self._long for span in _occurrences(secret, text)]
        if self._recognizers or self._spellings:
            matches = (match for pattern in _CANDIDATES for match in pattern.finditer(text))
            spans += [
                match.span(match.re.groups) for match in matches if self._is_secret(match[match.re.groups])
            ]
        pieces, position = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= position:
                pieces += [text[position:start], self._hide(text[start:end])]
            position = max(position, end)
        return "".join(pieces) + text[position:]

    def _is_secret(self, written: str) -> bool:
        word = unquote(written).strip()
        return bool(word) and (
            _bare(word) in self._spellings or any(_accepts(each, word) for each in self._recognizers)
        )


def _occurrences(secret: str, text: str) -> Iterator[tuple[int, int]]:
    """In any letter case, but not as the start or end of a longer word or number."""
    haystack, needle = (text.lower(), secret.lower()) if len(text.lower()) == len(text) else (text, secret)
    start = haystack.find(needle)
    while start >= 0:
        end = start + len(needle)
        if not (
            _runs_on(haystack[start - 1 : start], needle[0]) or _runs_on(haystack[end : end + 1], needle[-1])
        ):
            yield start, end
        start = haystack.find(needle, end)


def _runs_on(neighbour: str, edge: str) -> bool:
    pair = neighbour + edge
    return len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit())


def _bare(text: str) -> str:
    return re.sub(r"[ ()+-]", "", text).lower()


def _accepts(recognizer: Recognizer, word: str) -> bool:
    try:
        return recognizer.test(word)
    except FAULTS as error:
        raise Misfit(f"{recognizer.short_name}: {blame(error, type(recognizer).__module__)}") from None


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [] if value is None or not as_text(value).strip() else [as_text(value).strip()]
