"""A pipeline's `shape`: the fields of the sample that it was proved on. It holds no values."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic import Field as Option

from agent.formats import Format
from agent.schema import TEXT, Field, FieldType, Parts, Schema
from agent.schema.paths import Path

_HOLDS = {"integer": "figures", "decimal": "figures"}


class FieldShape(BaseModel):
    """A field as it was read or unpacked, before any conversion."""

    model_config = ConfigDict(extra="forbid")

    type: Literal["boolean", "integer", "decimal", "text", "object", "list", "mixed", "empty"] = Option(
        description="The type that the field's values came with."
    )
    nulls: float = Option(default=0.0, description="The share of records with no value for the field.")
    optional: bool = Option(
        default=False,
        description="Whether a record that lacks this field still passes when it also has an unknown field.",
    )
    added: bool = Option(
        default=False, description="Whether a revision added the field. A mask goes on treating it as new."
    )
    long: bool = Option(
        default=False,
        description="Whether some value had more digits than a 64-bit number or a microsecond time holds.",
    )
    distant: bool = Option(
        default=False,
        description="Whether some time was before 1678 or after 2261, as year 0001 for none is.",
    )
    nul: bool = Option(default=False, description="Whether some text held a NUL character.")
    padded: bool = Option(
        default=False, description="Whether zeros may lead the field's numbers. If not, a `cast` fails them."
    )
    holds: Literal["figures", "words"] | None = Option(
        default=None,
        description="Whether the text was all numbers and times, or had no digit. See [later files](#later-files).",
    )
    from_: str | None = Option(
        default=None, alias="from", description="The field that this one was unpacked from."
    )
    tokenizer: str | None = Option(default=None, description="The tokenizer that unpacked this field.")
    prefix: str = Option(default="", description="The prefix that the tokenizer's step gave the parts.")

    @property
    def written(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, by_alias=True)


class ProvedOn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    records: int = Option(ge=0)
    files: int = Option(default=1, ge=1)


def schema_of(shape: dict[str, FieldShape], source: Format) -> Schema:
    """The schema of the records as they are read. Each field's parts wait inside it for the step that adds them."""
    declared, is_held = source.field_names, source.changed_fields == "error"
    by_parent: defaultdict[str | None, list[str]] = defaultdict(list)
    for address, known in shape.items():
        by_parent[known.from_ if known.from_ in shape else None].append(address)

    def fields_from(parent: str | None) -> dict[Path, FieldType]:
        return {Field(address).keys: field_type(address) for address in by_parent[parent]}

    def field_type(address: str) -> FieldType:
        known = shape[address]
        parts = Parts(fields_from(address), known.tokenizer, known.prefix)
        # The user may have given the columns other names, and left the shape as it was.
        is_read = declared is None or known.from_ in shape or Field(address).keys[0] in declared
        aliases = tuple(source.aliases.get(address, ()))
        is_required = is_held and is_read and not known.optional
        kind = FieldType(known.type, known.long, parts, is_required, aliases, known.added, not known.padded)
        return replace(
            kind, distant=known.distant, nul=known.nul, holds=known.holds or _HOLDS.get(known.type)
        )

    fields = fields_from(None)
    for name in declared or ():
        fields.setdefault((name,), replace(TEXT, required=is_held))
    schema = Schema(fields, unknown=None if shape else "it has no shape")
    for address in source.aliases.keys() - shape.keys():
        if schema.may_have(address):
            path = schema.path(address)
            fields[path] = replace(fields.get(path, TEXT), aliases=tuple(source.aliases[address]))
    return schema
