"""The keys of a source that a feed has left behind: its encoding, and its delimiter."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

from agent.drift.watch import Pick, read_picks
from agent.errors import AgentError
from agent.formats import Format, detect
from agent.formats.abilities import Revisable
from agent.formats.text import LIKELY, guess_encoding, is_unicode, other_encoding
from agent.pipeline import Environment
from agent.schema.names import Names
from agent.scrutinizer.report import Choice, Question

_RECORDS_SEEN = 20


def changed_keys(
    source: Format, flowing: list[Pick], failed: list[Pick], encoding: str | None, environment: Environment
) -> tuple[dict[str, Any], list[Question]]:
    """The source's keys that have changed, and any question about them.

    `encoding` is the user's answer. An encoding that is in doubt stays as it is until then.
    """
    undecoded = b"\n".join(pick.undecoded for pick in flowing + failed if pick.undecoded)
    try:
        now, questions = encoding or (guess_encoding(undecoded) if undecoded else source.encoding), []
        if not encoding and now != source.encoding and _is_in_doubt(now, undecoded):
            now, questions = source.encoding, [_which_encoding(now, undecoded)]
        changes = {} if now == source.encoding else {"encoding": now}
        return changes | _marks(source.model_copy(update=changes), flowing, environment), questions
    except AgentError:
        return {}, []


def _is_in_doubt(guess: str, data: bytes) -> bool:
    """A few words tell no Western text from Central European, unless both encodings give the same letters."""
    if is_unicode(guess) or other_encoding(data, "cp1252") == guess:
        return False
    return guess != "cp1252" or data.decode("cp1252", "replace") != data.decode("cp1250", "replace")


def _which_encoding(guess: str, data: bytes) -> Question:
    """The choices are the encodings that could read the bytes, each in its own way."""
    readings = dict[str, str]()
    for encoding in (guess, *LIKELY):
        with suppress(UnicodeError):
            readings.setdefault(data.decode(encoding), encoding)
    choices = [Choice(label=each, query={"encoding": each}) for each in readings.values()]
    text = "Some records are in another encoding, and a wrong guess would garble their letters. Which is it?"
    return Question(column=None, text=text, choices=choices)


def _marks(source: Format, flowing: list[Pick], environment: Environment) -> dict[str, Any]:
    """If the latest records cannot be read, the delimiter and quotes with which they give most known columns."""
    has_failed_alike = takewhile(
        lambda pick: pick.failed_under and pick.header == flowing[-1].header, flowing[::-1]
    )
    latest = list(has_failed_alike)[::-1]
    if not isinstance(source, Revisable) or not latest:
        return {}
    known = source.field_names or []
    # A header that the reader did not know has failed as a record too.
    unread = [pick.text for pick in latest[:_RECORDS_SEEN] if pick.text != pick.header]
    sample = "\n".join(filter(None, [latest[-1].header, *unread])).encode(errors="replace")
    given = {"format": source.format, "encoding": "utf-8"}
    found = detect(sample, given, environment.registry, environment.limits).source
    names = found.field_names or []
    has_our_names = 2 * len(Names(known, source.aliases).match(names)) > len(known)
    if not has_our_names and (len(names) != len(known) or _are_read_whole(latest[-2:], source, environment)):
        return {}
    return {
        key: getattr(found, key) for key in source.revisable if getattr(found, key) != getattr(source, key)
    }


def _are_read_whole(picks: list[Pick], source: Format, environment: Environment) -> bool:
    batches = read_picks(picks, source, environment)
    return any(len(each.events[0]) >= len(source.field_names or ()) for each in batches if each.events)
