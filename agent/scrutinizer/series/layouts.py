"""Settling a file's encoding and layout by the other files of its series."""

from collections import Counter
from dataclasses import replace

from agent.errors import AgentError
from agent.formats import Format
from agent.formats.abilities import Binary
from agent.formats.detection.proving import proved_on
from agent.formats.text import is_unicode
from agent.formats.variants import suits
from agent.limits import Limits
from agent.pipeline import Environment
from agent.schema.names import Names
from agent.scrutinizer.profiles import Profile, have_one_layout, profiles_in
from agent.scrutinizer.samples import SampleFile, open_file, read_file

Opened = dict[SampleFile, list[Profile]]

_LAYOUTS_TRIED = 3


def with_one_legacy_encoding(opened: Opened, environment: Environment) -> Opened:
    """Read legacy files in the encoding that most of them have, as a few accents may be taken for another alphabet."""
    guessed = [
        each
        for each in opened
        if not is_unicode(each.source.encoding) and "encoding" not in each.options.source
    ]
    votes, settled = Counter(file.source.encoding for file in guessed), {}
    common = next((encoding for encoding, count in votes.items() if 2 * count > len(guessed)), None)
    if common is None:
        return opened
    for file, profiles in opened.items():
        other = file.source.model_copy(update={"encoding": common, "check_encoding": True})
        if file in guessed and file.source.encoding != common and suits(other, file.data):
            options = replace(file.options, source=file.options.source | {"encoding": common})
            again, read = open_file(file.name, file.data, options, environment)
            settled[replace(again, options=file.options)] = profiles_in(read)
        else:
            settled[file] = profiles
    return settled


def with_usual_layouts(opened: Opened, environment: Environment) -> Opened:
    """A file whose columns no other has is tried in the layouts of the others. A small one shows little by itself."""
    names = {file: tuple(profile.header for profile in profiles) for file, profiles in opened.items()}
    counts = Counter(names.values())
    examples = {own: file for file, own in reversed(names.items()) if any(own)}
    ranks = {
        file: (
            counts[names[file]],
            file.source.keys.get("header_rows", 1) <= 1,
            max((each.count for each in own), default=0),
        )
        for file, own in opened.items()
    }
    usual = sorted(examples.values(), key=ranks.__getitem__, reverse=True)[:_LAYOUTS_TRIED]
    for file in opened:
        if counts[names[file]] == 1 or not any(names[file]):
            ahead = (other for other in usual if ranks[other] > ranks[file] or not any(names[file]))
            readings = (_as_other(file, other, opened, environment.limits) for other in ahead)
            file.source, opened[file] = next(filter(None, readings), (file.source, opened[file]))
    return opened


def _as_other(
    file: SampleFile, other: SampleFile, opened: Opened, limits: Limits
) -> tuple[Format, list[Profile]] | None:
    """The other file's source, if that finds just its own columns in this file, and fails nothing."""
    own, wanted = opened[file], opened[other]
    if not other.source.field_names or _has_all(own, wanted):
        return None
    if not (tried := _read_as(file, other.source, limits)):
        return None
    source, found = tried
    has_the_names = [each.name for each in found] == [each.name for each in wanted]
    if not (has_the_names and _has_types_of(found, wanted, own)):
        return None
    if any(each.header for each in found):
        return source, found
    if any(each.header for each in own):
        return None
    return source, [replace(each, header=each.name) for each in found]


def _read_as(file: SampleFile, other: Format, limits: Limits) -> tuple[Format, list[Profile]] | None:
    """Read a file with another's source, but in its own encoding and with what the user has said of it."""
    if isinstance(file.source, Binary) != isinstance(other, Binary):
        return None
    given = {key: value for key, value in file.options.source.items() if key in type(other).model_fields}
    encoding = {} if isinstance(other, Binary) else {"encoding": file.source.encoding}
    try:
        source = proved_on(other.model_copy(update=given | encoding), file.data, given, limits)
        read = read_file(file, source, limits)
    except AgentError:
        return None
    return (source, profiles_in(read)) if read.store.size == read.records else None


def _has_all(own: list[Profile], wanted: list[Profile]) -> bool:
    matched = Names(each.name for each in wanted).match(each.name for each in own if each.header)
    return len(matched) == len(wanted)


def _has_types_of(found: list[Profile], wanted: list[Profile], own: list[Profile]) -> bool:
    """Whether the values bear the layout out, with no more misfits than the file had in its own reading."""
    misfits = [sum(len(each.reading.misfits) for each in profiles) for profiles in (found, own)]
    return have_one_layout(found, wanted) and misfits[0] <= misfits[1]
