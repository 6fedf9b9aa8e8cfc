"""The schema of the events that come out of a `map` step."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

from agent.pipeline.steps.mapping.rule import Rule
from agent.schema import TEXT, FieldType, Schema
from agent.schema.model import EMPTY, LEFT_OVER, is_in, overlap, parents_of
from agent.schema.names import name_key
from agent.schema.paths import Field, Path, path_text

UNMAPPED = "unmapped"
_BEFORE = "\0before"  # opens the path that a field had before the step, since another field may have it now
_OBJECT = FieldType("object")


def mapped_schema(schema: Schema, rules: Mapping[str, Rule], add_column: bool) -> Schema:
    sources = {Field(name).keys: _sources_of(name, rule, schema) for name, rule in rules.items()}
    fields: dict[Path, FieldType] = {}
    for (path, own), rule in zip(sources.items(), rules.values(), strict=True):
        fields |= dict.fromkeys(parents_of(path), _OBJECT)
        fields[path] = _type_of_field(rule, own, schema)
    fields[UNMAPPED,] = replace(_OBJECT, needs_no_column=not add_column)
    fields |= {
        (UNMAPPED, *path): replace(kind, required=False) for path, kind in _rest(schema, rules).items()
    }
    made_from = _made_from(schema, sources)
    for path, left in _left_over(sources, rules, schema):
        made_from[left] = made_from.get(left, frozenset()) | {path, (LEFT_OVER, *path)}
    hidden = [home for path in schema.hidden for home in _homes_of(path, sources)]
    mapped = replace(schema, fields=fields, made_from=made_from, hidden=frozenset(hidden))
    for path, own in sources.items():
        if len(own) == 1 and fields[path].name in ("list", "object"):
            mapped = mapped.with_insides(path_text(path), schema, path_text(own[0]))
    return mapped


def _sources_of(name: str, rule: Rule, schema: Schema) -> list[Path]:
    namesakes = (
        path for path in schema.fields if rule.by_name and name_key(path_text(path)) == name_key(name)
    )
    return [*map(schema.listed_path, rule.sources), *namesakes]


def _left_over(
    sources: Mapping[Path, list[Path]], rules: Mapping[str, Rule], schema: Schema
) -> Iterator[tuple[Path, Path]]:
    """Each field of the target, with each place under `unmapped` where a value of its sources may stay."""
    for (path, own), rule in zip(sources.items(), rules.values(), strict=True):
        taken = rule.always_taken and schema.path(rule.always_taken)
        gone = taken if taken in schema.fields else None  # one of a message's params may leave a list behind
        yield from ((path, (UNMAPPED, *each)) for each in own if each != gone and None not in each)


def _type_of_field(rule: Rule, sources: list[Path], schema: Schema) -> FieldType:
    kinds = [_type_at(source, schema) for source in sources]
    if rule.phrases or rule.value is not None:
        kinds.append(EMPTY.widened(rule.value) if rule.value is not None else TEXT)
    if rule.by_name and not sources:
        kinds.append(FieldType("mixed"))
    seen = reduce(FieldType.either, kinds, EMPTY).bare
    is_masked = rule.type not in ("list", "object") and any(each.is_masked for each in kinds)
    return replace(
        seen,
        name="text" if is_masked else _type_name(rule, kinds),
        required=rule.required,
        is_a_piece=any(each.is_a_piece for each in kinds),
    )


def _type_at(path: Path, schema: Schema) -> FieldType:
    """The type of a source. One that the schema does not list may hold anything."""
    is_a_piece = any(schema.fields.get(parent, EMPTY).holds_pieces for parent in parents_of(path))
    return schema.fields.get(path, FieldType("mixed", is_a_piece=is_a_piece))


def _type_name(rule: Rule, sources: list[FieldType]) -> str:
    if rule.type == "json":
        return "mixed"
    if rule.type == "any":
        return "mixed" if rule.spellings else reduce(FieldType.either, sources, EMPTY).name
    if rule.type != "timestamp":
        return "text" if rule.type == "ip" else rule.type
    if rule.zoned is not None:
        return "instant" if rule.zoned else "timestamp"
    names = {"timestamp" if each.name == "date" else each.name for each in sources} - {"empty"}
    return names.pop() if names in ({"instant"}, {"timestamp"}) else "text"


def _rest(schema: Schema, rules: Mapping[str, Rule]) -> dict[Path, FieldType]:
    """The fields that some events keep under `unmapped`. An object goes with its last field."""
    gone = [schema.path(rule.always_taken) for rule in rules.values() if rule.always_taken]
    kept = {path: kind for path, kind in schema.fields.items() if not any(is_in(path, each) for each in gone)}
    emptied = {parent for each in gone if each in schema.fields for parent in parents_of(each)}
    holding = {parent for path in kept.keys() - emptied for parent in parents_of(path)}
    return {path: kind for path, kind in kept.items() if path not in emptied - holding}


def _homes_of(path: Path, sources: Mapping[Path, list[Path]]) -> list[Path]:
    """Where a field's value may be after the step."""
    moved = [new + path[len(old) :] for new, own in sources.items() for old in own if overlap(path, old)]
    return [*moved, (UNMAPPED, *path)]


def _made_from(schema: Schema, sources: Mapping[Path, list[Path]]) -> dict[Path, frozenset[Path]]:
    """Carry `made_from` over to the new paths, as a later mask has to find the fields made from one another."""
    uses = Counter(old for own in sources.values() for old in own)
    related = {*schema.made_from, *(each for own in schema.made_from.values() for each in own)}
    made_from: dict[Path, frozenset[Path]] = {}
    for path in related | {old for old, count in uses.items() if count > 1 and old in schema.fields}:
        origins = {(_BEFORE, *each) for each in (path, *schema.made_from.get(path, ()))}
        for home in _homes_of(path, sources):
            made_from[home] = made_from.get(home, frozenset()) | origins
    return made_from
