"""Hiding personal data."""

import hmac
import re
from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.fields import Field
from agent.pipeline.step import Action, Environment, Step, Texts
from agent.plugins.blame import FAULTS, blame
from agent.sdk import Recognizer
from agent.values.jsontext import Event, as_text

REDACTED = "***"

# From long to short, so that an address is found alone, before a port, or inside a path.
_TOKENS = (re.compile(r"[\w.:@%+-]*\w"), re.compile(r"[\w.@%+-]*\w"), re.compile(r"\d[\d.]*\d"))


class Mask(Step):
    """Hides the values of fields, and the same values inside the raw text that they came from."""

    kind = "mask"
    fields: Texts = Option(min_length=1, description="The fields to hide.")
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
        description="Raw fields in which those values are hidden too. "
        "One that does not hold a value letter for letter is redacted whole, as it may hold it escaped.",
    )
    mentions: Texts = Option(
        default=[], description="More fields in which the values are hidden wherever they occur."
    )
    recognizers: Texts = Option(
        default=[], description="In `within` and `mentions`, any word that one of these accepts is hidden."
    )

    def start(self, environment: Environment) -> Action:
        hide, recognised = self._hider(environment), self._finder(environment)
        fields, within, mentions = (
            [Field(text) for text in texts] for texts in (self.fields, self.within, self.mentions)
        )

        def scrub(text: str, secrets: set[str]) -> str:
            found = sorted(secrets | recognised(text), key=len, reverse=True)
            for number, secret in enumerate(found):  # in two passes, so that no hash is searched for a secret
                text = text.replace(secret, chr(0xF0000 + number))
            return text.translate({0xF0000 + number: hide(secret) for number, secret in enumerate(found)})

        def mask(event: Event) -> None:
            secrets: set[str] = set()
            for holder, key in (slot for field in fields for slot in field.slots(event)):
                if holder[key] is not None:
                    secrets |= set(_texts(holder[key]))
                    holder[key] = hide(as_text(holder[key]))
            for field in within + mentions:
                for holder, key in field.slots(event):
                    text = as_text(holder[key])
                    if (
                        holder[key] is not None
                        and field in within
                        and not all(secret in text for secret in secrets)
                    ):
                        holder[key] = REDACTED
                    elif holder[key] is not None and (scrubbed := scrub(text, secrets)) != text:
                        holder[key] = scrubbed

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

    def _finder(self, environment: Environment) -> Callable[[str], set[str]]:
        known = environment.registry.recognizers
        if unknown := [name for name in self.recognizers if name not in known]:
            raise PipelineError(
                *(f"there is no recognizer {name!r}.{did_you_mean(name, known)}" for name in unknown)
            )
        recognizers = [known[name] for name in self.recognizers]

        def find(text: str) -> set[str]:
            words = {word for tokens in _TOKENS for word in _words(tokens, text)} if recognizers else set()
            return {
                word
                for word in words
                if any(_accepts(each, unquote(word).strip() or word) for each in recognizers)
            }

        return find


def _words(tokens: re.Pattern[str], text: str) -> list[str]:
    return [
        word for run in re.findall(r"[\w.:@%+-]++", text) if len(run) <= 400 for word in tokens.findall(run)
    ]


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
    return [] if value in (None, "") else [as_text(value)]
