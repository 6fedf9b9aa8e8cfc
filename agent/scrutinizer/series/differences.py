"""How each file of a series differs from the first, in words."""

from collections.abc import Iterator, Mapping

from agent.formats import Format
from agent.formats.keys import to_query
from agent.schema.names import name_key
from agent.scrutinizer.profiles import Profile
from agent.values.names.words import counted, some_of

_NAMES_SHOWN = 4
_SAID_OTHERWISE = ("columns", "aliases", "check_encoding", "titled")


def differences(
    source: Format, columns: Mapping[str, Profile], first: Format, usual: Mapping[str, Profile]
) -> list[str]:
    """`columns` are this file's and `usual` the first file's, both by their names in the series."""
    return [
        *_of_source(source, first),
        *_of_names(columns, usual),
        *_of_columns(columns, usual),
        *_of_notations(columns, usual),
    ]


def _of_source(source: Format, first: Format) -> Iterator[str]:
    for key in type(source).model_fields:
        value = getattr(source, key)
        if key not in _SAID_OTHERWISE and key in type(first).model_fields and value != getattr(first, key):
            yield f"{key}: {to_query(value) if value not in (None, {}, []) else 'none'}"


def _of_names(columns: Mapping[str, Profile], usual: Mapping[str, Profile]) -> Iterator[str]:
    shared = [name for name in columns if name in usual]
    other = {name: columns[name].name for name in shared if columns[name].name != usual[name].name}
    renamed = [
        f"{own} for {name}" for name, own in other.items() if name_key(own) != name_key(usual[name].name)
    ]
    if renamed:
        yield f"has {some_of(renamed, _NAMES_SHOWN)}"
    if respelt := len(other) - len(renamed):
        yield f"spells {counted(respelt, 'name')} otherwise"
    if shared != [name for name in usual if name in columns]:
        yield "has its columns in another order"


def _of_columns(columns: Mapping[str, Profile], usual: Mapping[str, Profile]) -> Iterator[str]:
    if added := [profile.name for name, profile in columns.items() if name not in usual]:
        yield f"adds {some_of(added, _NAMES_SHOWN)}"
    if lacking := [name for name in usual if name not in columns]:
        yield f"lacks {some_of(lacking, _NAMES_SHOWN)}"


def _of_notations(columns: Mapping[str, Profile], usual: Mapping[str, Profile]) -> Iterator[str]:
    for name, profile in columns.items():
        own, first = profile.reading, usual[name].reading if name in usual else None
        if first and profile.has_a_notation and usual[name].has_a_notation and own.format != first.format:
            is_plain = profile.family == "number" and own.format is None
            if not own.ambiguity and (own.type == "decimal" or not is_plain):
                yield f"writes {name} as {own.format or '1234.5'}"
