"""Columns whose names are made up. That two files have a `column_3` does not make it one column."""

import glob
from collections.abc import Collection, Iterator
from dataclasses import replace
from operator import eq

from agent.scrutinizer.profiles import Profile, have_one_layout
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.samples import SampleFile
from agent.scrutinizer.series.layouts import Opened
from agent.values.jsontext import as_text


def with_own_names(opened: Opened) -> Opened:
    """A file with no header shares the names of an earlier one only if it has the same types in the same order."""
    layouts: list[list[Profile]] = []
    for file, profiles in opened.items():
        if not profiles or any(each.header for each in profiles) or "columns" in file.options.source:
            continue
        alike = next((layout for layout in layouts if have_one_layout(layout, profiles)), None)
        first = sum(map(len, layouts)) + 1
        new_names = [f"column_{first + at}" for at in range(len(profiles))]
        names = [each.name for each in alike] if alike else new_names
        file.source = file.source.model_copy(update={"columns": names})
        opened[file] = [replace(each, name=name) for each, name in zip(profiles, names, strict=True)]
        layouts += [] if alike else [opened[file]]
    return opened


def matched_by_place(
    profiles: dict[SampleFile, dict[str, Profile]], confirmed: Collection[str]
) -> Iterator[str | Question]:
    """A warning for each blank or repeated header that stands among other columns than it first did.

    If it has neither of its neighbours, nothing shows that it is the same column, so that is a question.
    """
    doubtful = {name: None for own in profiles.values() for name in _without_own_header(own)}
    for name in (each for each in doubtful if each not in confirmed):
        having = {file.name: list(own) for file, own in profiles.items() if name in own and own[name].values}
        yield from _doubts_about(name, having)


def _doubts_about(name: str, having: dict[str, list[str]]) -> Iterator[str | Question]:
    """`having` has the columns of each file that has this one."""
    first = next(iter(having), "")
    moved = [file for file, columns in having.items() if columns != having[first]]
    before = _neighbours(name, having[first]) if moved else ()
    if apart := [file for file in moved if not any(map(eq, before, _neighbours(name, having[file])))]:
        yield _whether_one_column(name, first, apart)
    elif moved:
        yield f"{name} has no header of its own, and {first} and {moved[0]} differ around it. It may be two."


def _whether_one_column(name: str, first: str, apart: list[str]) -> Question:
    text = (
        f"{name} has no header of its own, and stands between other columns in {apart[0]} than in {first}. "
        "It was read as one column. Is it?"
    )
    choices = [
        Choice(label="Yes", query={f"same_as.{name}": name}),
        Choice(
            label=f"No: leave out {', '.join(apart)}",
            query={"skip_files": as_text(list(map(glob.escape, apart)))},
        ),
    ]
    return Question(column=name, text=text, choices=choices)


def _neighbours(name: str, columns: list[str]) -> tuple[list[str], list[str]]:
    place = columns.index(name)
    return columns[:place][-1:], columns[place + 1 :][:1]


def _without_own_header(profiles: dict[str, Profile]) -> list[str]:
    headers = [each.header for each in profiles.values()]
    if not any(headers):
        return []
    return [name for name, each in profiles.items() if not each.header or headers.count(each.header) > 1]
