"""What a sample shows about its names: two that hold the same values are one, and some digits are hexadecimal."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from agent.values.messages.endpoints import DESTINATIONS, SOURCES, UNNAMED
from agent.values.messages.params import Params
from agent.values.messages.pieces import USER_WORDS
from agent.values.messages.roles import is_vague
from agent.values.messages.templates import Template, Templates
from agent.values.messages.tokens import SHAPES

_IS_AN_ADDRESS = re.compile(f"{SHAPES['ipv4']}|{SHAPES['ipv6']}").fullmatch
_IS_HEXADECIMAL = re.compile(r"(?=.*\d)(?=.*[A-Fa-f])(?:[\da-f]+|[\dA-F]+)").fullmatch
_SHARED = 0.5  # of the values under one name, that must be under the other too
_FEWEST_SHARED = 2  # but one address is enough for a name that says little
_EVERYONES = frozenset(["127.0.0.1", "0.0.0.0", "::1"])  # these turn up in any role
_SHORTEST = 3  # characters of a value, for it to be evidence
_SHORTEST_NUMBER = 6
_FIRST_CALLERS_PORT = 1024


def without_private_names(found: Sequence[Params], is_private: Callable[[str], bool]) -> list[Params]:
    """A name may be any word of a message, and what is learnt of it is written into the pipeline."""
    users = {str(params["user"]).casefold() for params in found if "user" in params} - USER_WORDS
    names = {name for params in found for name in params}
    private = {name for name in names for word in name.split("_") if word in users or is_private(word)}
    return [{name: params[name] for name in params if name not in private} for params in found]


def address_aliases(found: Sequence[Params]) -> dict[str, str]:
    """For a name of addresses, the better name under which the same addresses turn up in other messages."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    rows: defaultdict[str, set[int]] = defaultdict(set)
    for row, name, address in _addresses(found):
        values[name].add(address)
        rows[name].add(row)
    is_one_sided = len(set(map(_side, values)) - {None}) < 2
    servers = _with_ports_of_servers(found)
    aliases: dict[str, str] = {}
    kept: dict[str, set[str]] = {}
    for name in sorted(values, key=lambda name: (not _side(name), is_vague(name), -len(rows[name]))):
        rivals = {
            other: held - _EVERYONES
            for other, held in kept.items()
            if rows[other].isdisjoint(rows[name]) and _may_become(name, other, name in servers)
        }
        fewest = 1 if _side(name) or (is_one_sided and is_vague(name)) else _FEWEST_SHARED
        if better := _only_holder(values[name], rivals, fewest):
            aliases[name] = better
            rows[better] |= rows[name]
        else:
            kept[name] = values[name]
    return aliases


def _addresses(found: Sequence[Params]) -> Iterator[tuple[int, str, str]]:
    for row, params in enumerate(found):
        for name, value in params.items():
            if isinstance(value, str) and _IS_AN_ADDRESS(value) and not name.endswith("_ipv4"):
                yield row, name, value


def _with_ports_of_servers(found: Sequence[Params]) -> set[str]:
    """The names whose addresses come with a port such as 25, which is called and does not call."""
    ports = ((name, value) for params in found for name, value in params.items() if name.endswith("_port"))
    return {
        name.removesuffix("_port") for name, port in ports if type(port) is int and port < _FIRST_CALLERS_PORT
    }


def _may_become(name: str, other: str, is_a_server: bool) -> bool:
    """A source is never a destination or a server, and the plain `ip` gives way only to a direction."""
    if is_a_server and other in SOURCES and name not in SOURCES:
        return False
    return bool(_side(other)) if name == UNNAMED else _side(name) in (None, _side(other))


def _side(name: str) -> tuple[str, ...] | None:
    return next((side for side in (SOURCES, DESTINATIONS) if name in side), None)


def _only_holder(values: set[str], held: Mapping[str, set[str]], fewest: int) -> str | None:
    """The name that has many of these values too, unless several have."""
    needed = max(fewest, _SHARED * len(values))
    holders = [name for name, others in held.items() if len(values & others) >= needed]
    return holders[0] if len(holders) == 1 else None


def hexadecimal_names(found: Sequence[Params]) -> list[str]:
    """The names whose value is decimal digits in one message, and as many hexadecimal digits in another."""
    pairs = [(name, value) for params in found for name, value in params.items()]
    widths = {
        (name, len(value)) for name, value in pairs if isinstance(value, str) and _IS_HEXADECIMAL(value)
    }
    return sorted({name for name, value in pairs if type(value) is int and (name, len(str(value))) in widths})


def with_telling_names(
    texts: Sequence[str], templates: Templates, lines: Collection[str], is_private: Callable[[str], bool]
) -> list[str]:
    """The templates again, with each vaguely named slot called as its values are in other messages."""
    in_slots: defaultdict[Template, list[Sequence[str]]] = defaultdict(list)
    for template, match in filter(None, map(templates.match, lines)):
        in_slots[template].append(match.groups())
    named: defaultdict[str, set[str]] = defaultdict(set)
    for params in without_private_names(list(map(templates.params, lines)), is_private):
        for name, value in params.items():
            if _is_evidence(value) and not is_vague(name):
                named[name].add(str(value))
    renamed = {each.text: _renamed(each, rows, named) for each, rows in in_slots.items()}
    return [renamed.get(text, text) for text in texts]


def _renamed(template: Template, rows: list[Sequence[str]], named: Mapping[str, set[str]]) -> str:
    names = list(template.slots.names)
    for at, values in enumerate(map(set, zip(*rows, strict=True))):
        better = is_vague(names[at]) and _only_holder(values, named, _FEWEST_SHARED)
        if better and better not in names:
            names[at] = better
    return template.with_names(names)


def _is_evidence(value: Any) -> bool:
    """Addresses are judged with their ports, for the whole log."""
    if isinstance(value, list) or _IS_AN_ADDRESS(text := str(value)):
        return False
    return len(text) >= (_SHORTEST if isinstance(value, str) and not text[:1].isdigit() else _SHORTEST_NUMBER)
