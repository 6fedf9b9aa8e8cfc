"""The fields of a pipeline's events, and their types. Each step makes the next schema of the one before."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from agent.schema.names import Names, closest
from agent.schema.paths import Field, Path, path_text
from agent.values.digests import digest_of
from agent.values.jsontext import Event, type_name

_MAY_HOLD_FIELDS = ("object", "list", "mixed", "empty")
WRITTEN_AS_TEXT = ("text", "date", "time", "timestamp", "instant")
LEFT_OVER = "\0left over"
"""In `made_from`, this key comes before the path of a target's field whose source may have stayed under `unmapped`."""


@dataclass(frozen=True)
class Parts:
    """What a field of the sample was unpacked into."""

    fields: Mapping[Path, "FieldType"] = field(default_factory=dict)
    tokenizer: str | None = None
    prefix: str = ""


@dataclass(frozen=True)
class FieldType:
    name: str
    """A column's type; `instant` for a timestamp with an offset; `mixed` for anything."""
    long: bool = False
    """Whether some value had more digits than a 64-bit number or a microsecond time can hold."""
    parts: Parts = field(default_factory=Parts)
    required: bool = False
    """Whether every record of the sample had the field."""
    aliases: tuple[str, ...] = ()
    added: bool = False
    """Whether a revision added the field, so that nobody has seen what it holds."""
    unpadded: bool = False
    """Whether the sample's values had no leading zeros, so that a leading zero now is the sign of a code."""
    holds_pieces: bool = False
    """Whether the field is an object of pieces of some text, in which a mask must also hide the pieces of a value."""
    is_a_piece: bool = False
    """Whether the field's values were taken out of such an object."""
    is_masked: bool = False
    """Whether a mask has replaced the field's values with text."""
    needs_no_column: bool = False
    """Whether an existing table that has no column for the field is left without one."""
    distant: bool = False
    """Whether some time lay outside the years that 64 bits of nanoseconds reach."""
    nul: bool = False
    """Whether some text held a NUL."""
    holds: str | None = None
    """`figures` or `words`, if the sample's values were all of one of those kinds."""

    @property
    def bare(self) -> "FieldType":
        """The type of the values alone, without what is known of their field."""
        return replace(
            self, parts=Parts(), required=False, aliases=(), added=False, unpadded=False, holds=None
        )

    def either(self, other: "FieldType") -> "FieldType":
        """The type that holds the values of both."""
        names = {self.name, other.name} - {"empty"} or {"empty"}
        if len(names) > 1:
            is_text = names.issubset(WRITTEN_AS_TEXT)
            names = {"decimal" if names == {"integer", "decimal"} else "text" if is_text else "mixed"}
        return replace(
            self,
            name=names.pop(),
            long=self.long or other.long,
            required=self.required and other.required,
            holds_pieces=self.holds_pieces or other.holds_pieces,
            is_a_piece=self.is_a_piece or other.is_a_piece,
            is_masked=self.is_masked or other.is_masked,
            distant=self.distant or other.distant,
            nul=self.nul or other.nul,
        )

    def widened(self, value: Any) -> "FieldType":
        """The type that also holds this value."""
        if value is None:
            return self
        seen = type_name(type(value))
        long = self.long or isinstance(value, Decimal) or (seen == "integer" and abs(value) >= 2**63)
        if self.name == seen or (seen == "text" and self.name in WRITTEN_AS_TEXT):
            return self if long == self.long else replace(self, long=long)
        return self.either(replace(self, name=seen, long=long))


TEXT, EMPTY = FieldType("text"), FieldType("empty")


class Borrowed(NamedTuple):
    """A field that a step has given the value of another event, where a mask would not know what to look for."""

    address: str
    step: str
    by: tuple[str, ...]
    """The fields in which the two events are equal."""
    may_be_text: bool
    has_spread: bool = False
    """Whether a later step may have put its value into other fields."""


class Masking(NamedTuple):
    """A mask that the events have been through."""

    digest: str
    fields: tuple[str, ...]
    """The masked fields. Empty if the mask also hides whatever its recognizers find."""

    def placed(self, where: object) -> "Masking":
        """The same options in another place hide other values, so the digest must differ."""
        return self._replace(digest=digest_of(f"{self.digest} {where}".encode()))


@dataclass(frozen=True)
class Schema:
    """Fields are named by their addresses, as steps name them."""

    fields: Mapping[Path, FieldType] = field(default_factory=dict)
    unknown: str | None = None
    """Why events may have fields that are not listed, if they may."""
    has_loose_pieces: bool = False
    """Whether what an object of pieces held now lies among the other fields, where a mask cannot tell it."""
    made_from: Mapping[Path, frozenset[Path]] = field(default_factory=dict)
    """For a field that steps have written, every field whose value may have gone into it."""
    hidden: frozenset[Path] = frozenset()
    """The fields in which a mask gives different values the same text."""
    borrowed: frozenset[Borrowed] = frozenset()
    masks: frozenset[Masking] = frozenset()

    @property
    def top(self) -> dict[str, FieldType]:
        """The fields of the event itself, which are the columns of its table."""
        return {str(path[0]): kind for path, kind in self.fields.items() if len(path) == 1}

    def path(self, address: str) -> Path:
        """A column that is simply called `a.b` needs no brackets."""
        keys = Field(address).keys
        return (address,) if keys not in self.fields and (address,) in self.fields else keys

    def listed_path(self, address: str) -> Path:
        """One item of a list is listed as all its items are."""
        return tuple(None if isinstance(key, int) else key for key in self.path(address))

    def _lists_insides_of(self, path: Path) -> bool:
        return any(other != path and is_in(other, path) for other in self.fields)

    def type_of(self, address: str) -> FieldType:
        return self.fields.get(self.path(address), EMPTY)

    @property
    def unlisted(self) -> FieldType:
        """The type of a value whose path is not listed: anything, or not yet known."""
        return EMPTY if self.unknown else FieldType("mixed")

    def value_type(self, listed: Path) -> FieldType:
        return self.fields.get(listed, self.unlisted).bare

    def may_have(self, address: str) -> bool:
        """Whether the field is listed, or lies inside a value whose insides are not."""
        path = self.listed_path(address)
        if self.unknown or path in self.fields or any(is_in(other, path) for other in self.fields):
            return True
        outer = max((other for other in self.fields if is_in(path, other)), key=len, default=None)
        if outer is None or self.fields[outer].name not in _MAY_HOLD_FIELDS:
            return False
        return not self._lists_insides_of(outer)

    def top_names(self) -> Names:
        aliases = {name: kind.aliases for name, kind in self.top.items()}
        return Names(aliases, aliases)

    def hint(self, address: str) -> str:
        """A sentence that names the listed field most like this one, if any is."""
        close = closest(address, map(path_text, self.fields))
        return f" Did you mean {close}?" if close else ""

    def lack_of(self, address: str) -> str:
        """What to say of a step that names a field which cannot be there."""
        advice = self.hint(address) or " If some will, add it to the shape with optional: true."
        return f"the events have no field {address!r} here.{advice}"

    def either(self, other: "Schema") -> "Schema":
        """The schema of events that have come by either of two branches."""
        fields = {path: kind.either(other.fields.get(path, EMPTY)) for path, kind in self.fields.items()}
        fields |= {path: kind.either(EMPTY) for path, kind in other.fields.items() if path not in fields}
        # To list what one side has in an object would say that the other side's has nothing else.
        open_ = self._open_containers() | other._open_containers()
        fields = {path: kind for path, kind in fields.items() if open_.isdisjoint(parents_of(path))}
        made_from = {
            path: self._sources_of(path) | other._sources_of(path)
            for path in {*self.made_from, *other.made_from}
        }
        has_loose_pieces = self.has_loose_pieces or other.has_loose_pieces
        joined = Schema(
            fields, self.unknown or other.unknown, has_loose_pieces, made_from, self.hidden | other.hidden
        )
        return joined.after(self).after(other)

    def after(self, earlier: "Schema") -> "Schema":
        """This schema, with the masks and the borrowed fields of an earlier one, which no step undoes."""
        return replace(self, borrowed=self.borrowed | earlier.borrowed, masks=self.masks | earlier.masks)

    def _sources_of(self, path: Path) -> frozenset[Path]:
        return frozenset().union(
            *(sources for other, sources in self.made_from.items() if overlap(path, other))
        )

    def with_copy(self, address: str, sources: Iterable[str]) -> "Schema":
        path, paths = self.listed_path(address), frozenset(map(self.listed_path, sources))
        return replace(
            self, made_from={**self.made_from, path: paths.union(*map(self._sources_of, {path, *paths}))}
        )

    def copies_of(self, address: str) -> set[Path]:
        """The other fields that were made from this one, or from one that it was made from."""
        path = self.listed_path(address)
        own = {path, *self._sources_of(path)}
        return {
            other
            for other, sources in self.made_from.items()
            if other != path and any(overlap(source, each) for source in sources for each in own)
        }

    def left_over_from(self, address: str) -> set[Path]:
        """The fields that hold what a `map` step did not take for this one, as it did not fit or came second."""
        path = self.listed_path(address)
        own = [(LEFT_OVER, *each) for each in (path, *self._sources_of(path))]
        return {
            other
            for other in self.copies_of(address)
            if any(overlap(source, each) for source in self.made_from[other] for each in own)
        }

    def _open_containers(self) -> set[Path]:
        """The paths of the objects and mixed fields whose insides are not listed."""
        described = {parent for path in self.fields for parent in parents_of(path)}
        return {path for path, kind in self.fields.items() if kind.name in ("object", "mixed")} - described

    def with_insides(self, address: str, source: "Schema", original: str) -> "Schema":
        """This schema, with the fields inside `original` of `source` listed under its copy at `address`."""
        new, old = self.path(address), source.listed_path(original)
        inside = {
            new + path[len(old) :]: kind.bare
            for path, kind in source.fields.items()
            if old in parents_of(path)
        }
        return replace(self, fields={**self.fields, **inside}) if new in self.fields else self

    def with_value(self, address: str, kind: FieldType, item: FieldType | None = None) -> "Schema":
        """This schema, with a field that a step sets, and the objects that are created on the way to it."""
        path, schema = self.path(address), self
        if any(isinstance(key, int) for key in path):
            return self
        for parent in parents_of(path):
            if self.fields.get(parent, EMPTY).name == EMPTY.name:
                schema = schema.with_field(path_text(parent), FieldType("object"))
            elif not self._lists_insides_of(parent):
                return self  # to list one of its fields would say that it has no others
        schema = schema.with_field(address, kind)
        has_items = kind.name == "list" and item is not None and item.name not in _MAY_HOLD_FIELDS
        return schema.with_field(path_text([*path, None]), item) if item and has_items else schema

    def with_field(self, address: str, kind: FieldType) -> "Schema":
        """This schema, with the field replaced in place and nothing listed inside it; or else added at the end."""
        path = self.path(address)
        kept = dict(self.fields)
        if self.type_of(address).name in _MAY_HOLD_FIELDS:
            kept = {other: known for other, known in kept.items() if other == path or not is_in(other, path)}
        return replace(self, fields=kept | {path: kind})

    def retyped(self, address: str, name: str) -> "Schema":
        return self.with_field(address, replace(self.type_of(address), name=name))

    def without(self, address: str) -> "Schema":
        path = self.path(address)
        return replace(
            self, fields={other: kind for other, kind in self.fields.items() if not is_in(other, path)}
        )

    def renamed(self, old_address: str, new_address: str) -> "Schema":
        old, new = self.path(old_address), Field(new_address).keys
        hidden = frozenset(new if path == old else path for path in self.hidden)
        if old == new or old not in self.fields:
            return replace(self, hidden=hidden)
        fields = {
            new + path[len(old) :] if is_in(path, old) else path: kind
            for path, kind in self.fields.items()
            if is_in(path, old) or not is_in(path, new)
        }
        objects = {parent: FieldType("object") for parent in parents_of(new) if parent not in fields}
        return replace(self, fields=fields | objects, hidden=hidden)

    def with_added(
        self, added: Mapping[Path, FieldType], overwrite: bool, beside: str | None = None
    ) -> "Schema":
        """This schema, with new fields after the one that they were made from, or at the end."""
        old = list(self.fields.items())
        top = self.path(beside)[:1] if beside else None
        place = max((at + 1 for at, (path, _) in enumerate(old) if path[:1] == top), default=len(old))
        new = [(path, kind) for path, kind in added.items() if path not in self.fields]
        replaced = {
            path: kind
            for path, kind in added.items()
            if overwrite or self.fields.get(path, TEXT).name == EMPTY.name
        }
        return replace(self, fields=dict(old[:place] + new + old[place:]) | replaced)

    def with_text_parts(self, address: str, names: Iterable[str], overwrite: bool) -> "Schema":
        """This schema, with the named parts that a step cuts a field into."""
        seen = self.type_of(address).parts.fields
        return self.with_added({(name,): seen.get((name,), TEXT) for name in names}, overwrite, address)

    def untyped(self) -> "Schema":
        """The top fields with no types, for a file whose columns hold any value."""
        return Schema(
            {(name,): FieldType("mixed") for name in self.top}, self.unknown, made_from=self.made_from
        )

    def with_unknown(self, why: str) -> "Schema":
        return replace(self, unknown=self.unknown or why)

    def observing(self, events: Iterable[Event]) -> "Schema":
        """This schema, with the fields at the top of these events, each wide enough for its values."""
        fields = dict(self.fields)
        for event in events:
            for name, value in event.items():
                fields[name,] = fields.get((name,), EMPTY).widened(value)
        return replace(self, fields=fields)


def is_in(path: Path, parent: Path) -> bool:
    return path[: len(parent)] == parent


def overlap(one: Path, other: Path) -> bool:
    return is_in(one, other) or is_in(other, one)


def parents_of(path: Path) -> list[Path]:
    return [path[:length] for length in range(1, len(path))]
