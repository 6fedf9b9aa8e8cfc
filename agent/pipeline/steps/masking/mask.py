"""Hiding personal data."""

import hmac
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.abilities import Masks
from agent.pipeline.step import Action, Environment, Example, Texts
from agent.pipeline.steps.masking.masker import Masker
from agent.pipeline.steps.masking.scrubber import REDACTED, Hide
from agent.pipeline.steps.masking.search import Search
from agent.pipeline.steps.masking.secrets import secrets_in
from agent.schema import TEXT, Schema
from agent.schema.model import Masking
from agent.schema.paths import Field
from agent.values.jsontext import Event


class Mask(Masks):
    """Hides the values of fields, and the same values wherever else in the event they occur.

    It [fails closed](pipelines.md#masks).
    """

    kind = "mask"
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
        description="`redact` gives `***`. `last` keeps the end. `hash` gives the first 32 hex digits "
        "of an HMAC-SHA-256 "
        "under the key in `AGENT_MASK_KEY`, so that equal values can still be joined.",
    )
    keep: int = Option(
        default=4,
        gt=0,
        description="How many characters `last` keeps. A value that has no more than these is redacted whole.",
    )
    within: Texts = Option(
        default=[],
        description="The raw fields that `fields` were unpacked from. "
        "One in which a value cannot be found is redacted whole, as it may hold it escaped.",
    )
    recognizers: Texts = Option(
        default=[], description="Recognizers whose values are hidden too, in any text and in keys."
    )
    spare: Texts = Option(
        default=[],
        description="Fields whose own values `recognizers` may accept, such as ids. "
        "In them, only copies and what is unmistakable are hidden.",
    )

    @model_validator(mode="after")
    def _hides_something(self) -> Self:
        if not (self.fields or self.recognizers):
            raise ValueError("give fields, recognizers or both")
        return self

    @property
    def needs(self) -> list[str]:
        return self.fields + self.within

    @property
    def masked_fields(self) -> list[str]:
        return self.fields

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        for address in self.needs:
            if schema.path(address) in schema.fields:
                required = schema.type_of(address).required
                schema = schema.with_field(address, replace(TEXT, required=required, is_masked=True))
        hidden = map(schema.path, self.fields if self.method != "hash" else ())
        own = Masking(self.digest, () if self.recognizers else tuple(self.fields))
        while own in schema.masks:
            own = own.placed("again")
        return replace(schema, hidden=schema.hidden.union(hidden), masks=schema.masks | {own})

    def secrets(self, event: Event) -> set[str]:
        return {text for name in self.fields for text in secrets_in(Field(name).get(event))}

    def start(self, schema: Schema, environment: Environment) -> Action:
        known = environment.registry.recognizers
        if unknown := [name for name in self.recognizers if name not in known]:
            raise PipelineError(
                *(f"there is no recognizer {name!r}.{did_you_mean(name, known)}" for name in unknown)
            )
        if schema.has_loose_pieces:
            raise Misfit(
                "it cannot find the pieces of a value in params that are flattened. Mask before flatten"
            )
        self._check_borrowed(schema)
        named = self.recognizers if "recognizers" in self.model_fields_set else None
        fields, within = list(map(Field, self.fields)), list(map(Field, self.within))
        search = Search(fields, named, self.spare, schema, known)
        return Masker(fields, within, search, schema, self._hider(environment))

    def _check_borrowed(self, schema: Schema) -> None:
        """A mask looks for an event's own values, so it would miss those that came from another event."""
        for address, step, by, may_be_text, has_spread in sorted(schema.borrowed):
            if address in self.fields and not has_spread:
                continue
            for masked in sorted(set(self.fields).difference(by)):
                if may_be_text or schema.listed_path(address) in schema.copies_of(masked):
                    raise Misfit(
                        f"{step} takes {address!r} from other events, so it may hold their {masked!r}, which this mask "
                        f"cannot know. Put the mask before {step}"
                        + ("" if has_spread else f", or mask {address!r} too")
                    )

    def _hider(self, environment: Environment) -> Hide:
        if self.method == "last":
            return lambda text: REDACTED + text[-self.keep :] if len(text) > self.keep else REDACTED
        if self.method == "redact":
            return lambda text: REDACTED
        if not environment.mask_key:
            raise PipelineError("the method hash needs a key. Set AGENT_MASK_KEY where the agent runs.")
        key = environment.mask_key.encode()
        return lambda text: hmac.digest(key, text.encode(), "sha256").hex()[:32]
