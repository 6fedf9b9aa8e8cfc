"""Loading a command's files into a table as one, when a step holds records from one file to the next."""

import logging
from typing import TypeVar

from agent.engine.loads import Load, SourceFile
from agent.values.digests import digest_of
from agent.values.names.words import counted

log = logging.getLogger("agent")

Given = TypeVar("Given")


def without_copies(loads: list[tuple[Given, Load]]) -> list[tuple[Given, Load]]:
    """Leave out a file that repeats another's content, as a table would. Without digests, only its path counts."""
    firsts: dict[tuple[str, str], tuple[Given, Load]] = {}
    for given, load in loads:
        _, first = firsts.setdefault((load.file.digest or load.file.path, load.file.partition), (given, load))
        if first is not load:
            log.warning("%s is skipped: it holds the same as %s.", load.file.shown, first.file.shown)
    return list(firsts.values())


def one_load_of(loads: list[Load]) -> Load:
    """The one load also commits what the steps hold at the end."""
    first, *others = files = [each.file for each in loads]
    if not others:
        first.ends_the_input = True
        return loads[0]
    for each in loads:
        each.is_whole = True
    shown = f"{first.shown}, with {counted(len(others), 'further file')},"
    digest = digest_of("".join(each.digest + each.partition for each in files).encode())
    whole = SourceFile(shown, first.path, first.name, digest, is_masked=first.is_masked)
    whole.ends_the_input, whole.members = True, files
    return Load(whole, members=loads)
