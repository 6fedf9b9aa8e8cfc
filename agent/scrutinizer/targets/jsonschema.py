"""Reading a target from a JSON Schema. `docs/targets.md` lists the keywords."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, Field

from agent.errors import AgentError
from agent.limits import Limits
from agent.pipeline.steps.mapping.rule import Rule
from agent.pipeline.steps.mapping.schemas import UNMAPPED
from agent.schema.names import name_key
from agent.schema.paths import path_text
from agent.scrutinizer.targets.keywords import FORMAT_MEANINGS, NOT_HELD, demands_of, not_held_in
from agent.scrutinizer.targets.target import KnownName, Target, TargetField
from agent.validation import validated
from agent.values.names.words import some_of
from agent.values.numeric.numbers import is_number

Json = dict[str, Any]

_STRICTER = dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), max) | dict.fromkeys(
    ("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min
)
_DEEPEST, _MOST_SPELLINGS, _NAMED = 12, 5000, 5


class _Described(BaseModel):
    """The keywords that do not go into a field's rule."""

    title: str = ""
    description: str = ""
    examples: list[Any] = []
    properties: dict[str, Any] = {}
    required: list[str] = []
    read_only: bool = Field(default=False, alias="readOnly")
    names: list[KnownName | str] = Field(default=[], alias="x-names")
    meanings: list[str] = Field(default=[], alias="x-meanings")
    phrases: dict[str, list[str]] = Field(default={}, alias="x-phrases")
    headers_only: bool = Field(default=False, alias="x-headers-only")


def target_of(schema: Json, limits: Limits) -> Target:
    return _Reader(schema, limits).target()


@dataclass
class _Reader:
    root: Json
    limits: Limits
    _not_held: dict[str, list[str]] = field(default_factory=dict)
    """For each keyword that the `map` step does not enforce, where it stands."""
    _visited: int = 0

    def target(self) -> Target:
        top = self._resolved(self.root, "the target")
        if top.get("type") == "array":
            top = self._resolved(top.get("items", {}), "the target's items")
        fields = [each for each in self._members(top, (), None) if each.keys[0] != UNMAPPED]
        if not fields:
            raise AgentError(
                'The target has no fields. List them, as in {"properties": {"id": {"type": "integer"}}}.'
            )
        _check_neighbours(fields)
        warnings = [
            f"Events are not held to the target's {keyword}, in {some_of(places, _NAMED)}."
            for keyword, places in self._not_held.items()
        ]
        lists_unmapped = UNMAPPED in top.get("properties", ())
        if top.get("additionalProperties") is False and not lists_unmapped:
            warnings.append(
                f"The target allows no field {UNMAPPED}. To drop that, give apply=drop:{UNMAPPED}."
            )
        is_sparse, is_a_table = (top.get(key) is True for key in ("x-sparse", "x-table"))
        name = str(top.get("title") or "the target")
        return Target(name, fields, is_sparse, is_a_table, lists_unmapped, warnings)

    def _members(
        self, schema: Json, keys: tuple[str, ...], optional: str | None, around: tuple[Any, ...] = ()
    ) -> Iterator[TargetField]:
        """`optional` is the innermost object around them that an event may lack; `around` has the outer schemas."""
        holder, around = self._described(schema, keys), (*around, schema.get("properties"))
        for name in dict.fromkeys([*holder.properties, *holder.required]):
            path, is_required = (*keys, name), name in holder.required
            member = self._resolved(holder.properties.get(name, {}), path_text(path))
            if _has_fields_to_map(member, around):
                is_always_there = is_required and "null" not in str(member.get("type"))
                if is_always_there and not member.get("required"):
                    self._not_held.setdefault("required", []).append(path_text(path))
                innermost = optional if is_always_there else path_text(path)
                yield from self._members(member, path, innermost, around)
            elif holder.properties.get(name) is not False:
                where = {"required_in": optional} if optional else {"required": True}
                yield from self._field(member, path, where if is_required else {})

    def _field(self, schema: Json, keys: tuple[str, ...], required: Json) -> Iterator[TargetField]:
        described, problems = self._described(schema, keys), list[str]()
        if described.read_only:
            return
        for keyword in not_held_in(schema):
            self._not_held.setdefault(keyword, []).append(path_text(keys))
        options = demands_of(schema, bool(required)) | required
        with_phrases = {"phrases": described.phrases, "phrases_in": "message"} if described.phrases else {}
        if not validated(Rule, options | with_phrases, f"The target's {path_text(keys)}", problems):
            raise AgentError(*problems)
        repeats_its_key = name_key(described.title) == name_key(keys[-1])  # tools write such titles
        yield TargetField(
            keys,
            options,
            title="" if repeats_its_key else described.title,
            description=described.description,
            examples=described.examples,
            meanings=FORMAT_MEANINGS.get(str(schema.get("format")), ()),
            sure_meanings=tuple(described.meanings),
            names=tuple(map(_known_name, described.names)),
            phrases=described.phrases,
            has_a_default="default" in schema or "const" in schema,
            is_in_headers_only=described.headers_only,
        )

    def _described(self, schema: Json, keys: tuple[str, ...]) -> _Described:
        place, problems = path_text(keys) or "the event", list[str]()
        for keyword in filter(NOT_HELD.__contains__, schema):
            self._not_held.setdefault(keyword, []).append(place)
        if not (described := validated(_Described, schema, f"The target, in {place}", problems)):
            raise AgentError(*problems)
        return described

    def _resolved(self, schema: Any, place: str, depth: int = 0) -> Json:
        """The schema merged with its `$ref` and `allOf`, and with any `anyOf` or `oneOf` that is one schema."""
        self._visited += 1
        self.limits.check("max_pipeline_values", self._visited, "The target")
        if isinstance(schema, bool):
            return {}
        if not isinstance(schema, dict) or depth > _DEEPEST:
            raise AgentError(
                f"The target, in {place}: this is no schema, or its references go round in a circle."
            )
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        parts = [*([self._referred(schema["$ref"])] if "$ref" in schema else []), *_listed(schema, "allOf")]
        for keyword in ("anyOf", "oneOf"):
            if one := _as_one([self._resolved(each, place, depth + 1) for each in _listed(schema, keyword)]):
                parts.append(one)
                del own[keyword]
        return _merged([*(self._resolved(each, place, depth + 1) for each in parts), own])

    def _referred(self, reference: Any) -> Any:
        if not (isinstance(reference, str) and (reference == "#" or reference.startswith("#/"))):
            raise AgentError(
                f"The target refers to {reference}, which is outside it. Put that under its $defs."
            )
        found: Any = self.root
        for key in unquote(reference).split("/")[1:]:
            found = found.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
        if found is None:
            raise AgentError(f"The target refers to {reference}, which it does not have.")
        return found


def _has_fields_to_map(schema: Json, around: tuple[Any, ...]) -> bool:
    """An object that holds one of its own kind, as a node of a tree does, is taken whole."""
    members = schema.get("properties")
    return bool(members) and members not in around and len(around) < _DEEPEST and not schema.get("readOnly")


def _listed(schema: Json, keyword: str) -> list[Any]:
    return list(schema[keyword]) if isinstance(schema.get(keyword), list) else []


def _as_one(choices: list[Json]) -> Json | None:
    """One schema for choices that only add null, or that each give a constant."""
    others = [each for each in choices if each.get("type") != "null"]
    if others and all("const" in each for each in others):
        others = [{"enum": [each["const"] for each in others]}]
    if len(others) != 1:
        return None
    is_nullable = any(each.get("type") == "null" for each in choices)
    return others[0] | {"nullable": True} if is_nullable else others[0]


def _merged(schemas: list[Json]) -> Json:
    """A later keyword replaces an earlier one, but members, requirements and bounds add up."""
    merged: Json = {}
    for schema in schemas:
        old, new = (each.get("properties") for each in (merged, schema))
        required = _listed(merged, "required") + _listed(schema, "required")
        stricter = {
            key: pick(merged[key], schema[key])
            for key, pick in _STRICTER.items()
            if is_number(merged.get(key)) and is_number(schema.get(key))
        }
        merged |= schema | ({"required": required} if required else {})
        merged |= stricter
        if isinstance(old, dict) and isinstance(new, dict):
            merged["properties"] = old | {
                key: {"allOf": [old.get(key, {}), each]} for key, each in new.items()
            }
    return merged


def _known_name(entry: KnownName | str) -> KnownName:
    known = KnownName(name=entry) if isinstance(entry, str) else entry
    if prod(map(len, known.words)) > _MOST_SPELLINGS:
        raise AgentError(f"The target's x-names: {known.name!r} has more than {_MOST_SPELLINGS:,} spellings.")
    return known


def _check_neighbours(fields: list[TargetField]) -> None:
    known = {None, *(each.address for each in fields)}
    for each in fields:
        for other in (other for name in each.names for other in (name.beside, name.unless)):
            if other not in known:
                raise AgentError(
                    f"The target's {each.address}: x-names has {other}, which is no field of it."
                )
