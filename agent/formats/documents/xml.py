"""XML: finding the element that is a record."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from operator import or_
from typing import Any

from pydantic import Field as Option

from agent.errors import SourceError
from agent.formats.abilities import DeclaresEncoding, Uncuttable, union
from agent.formats.documents.envelope import is_a_name_for_records
from agent.formats.documents.jsonreader import read_events
from agent.formats.documents.nested import Nested
from agent.formats.documents.xmlcensus import Census
from agent.formats.documents.xmlreader import XmlKeys, XmlReader, declared_in, declares_another
from agent.formats.documents.xmlwalker import Path
from agent.formats.format import CouldWin, Reading, SourceQuestion
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.limits import Limits

_OPENING = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(\s+[\w:.-]+=|\s*/?>\s*<))")
_START = 200
_COUNTED = 16 << 20  # bytes, by whose elements the record is chosen


class Xml(Nested, DeclaresEncoding, Uncuttable):
    """The repeating element, with its attributes."""

    names = ("xml",)
    title = "XML"
    gathered = Nested.gathered | {"lists": union, "parents": union, "named_by": or_}

    lists: list[str] | None = Option(
        default=None,
        title="Elements that are lists",
        description="XML elements that are always lists, as `a/b`.",
    )
    named_by: dict[str, str] = Option(
        default={},
        description="For an element that holds a field, as `a/b`, the attribute that names the field.",
    )
    parents: list[str] = Option(
        default=[], description="Elements of `record_path` whose own fields go into each of their records."
    )
    only_one: list[str] = Option(
        default=[],
        description="Elements of `record_path` whose own fields are set aside. Records in a second one fail.",
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        if not (sample.insisted or _OPENING.match(sample.text)):
            return
        census = Census(sample.limits)
        fault = census.read(sample.first_text(_COUNTED).lstrip().encode(errors="replace").decode(), True)
        if not census.counts:
            raise SourceError(f"No element can be read: {fault}. If it is not XML, give its format.")
        levels = _levels(census)
        source = cls.around(sample, record_path=list(levels[0]))
        source = source.filled(**_inside(census, tuple(source.record_path or ())))
        if declares_another(sample.data[:_START].decode("latin-1"), source.encoding):
            source = source.filled(check_encoding=False)
        choices: list[tuple[str, dict[str, Any]]] = [
            (f"{path[-1]}, of which there are {census.counts[path]:,}", {"record_path": list(path)})
            for path in levels
        ]
        is_open = len(levels) > 1 and "record_path" not in sample.given
        yield Reading(source, questions=(SourceQuestion("Which element is a record?", choices),) * is_open)

    @classmethod
    def declared_encoding(cls, data: bytes) -> str | None:
        return declared_in(data[:_START].decode("latin-1"))

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(texts, limits, advice="what follows a fault in XML must be mended in its file")

    def reader(self, limits: Limits) -> XmlReader:
        if not self.record_path:
            raise SourceError("A source of the format xml needs record_path, such as [stock, item].")
        keys = XmlKeys(
            tuple(self.record_path),
            self.lists or [],
            self.envelope,
            self.named_by,
            self.parents,
            self.only_one,
            self.most_set_aside,
        )
        return XmlReader(self.decoder(), keys, limits, self.check_encoding)


def _levels(census: Census) -> list[Path]:
    """The elements that could be the records, the likeliest first."""
    levels, best = [census.outermost_record()], 0
    while inner := census.records_inside(levels[-1]):
        best += best == len(levels) - 1 and census.are_batches(levels[-1], inner)
        levels.append(inner)
    likeliest = levels.pop(best)
    named = [path for path in census.called_records() if path[: len(likeliest)] != likeliest[: len(path)]]
    is_named = is_a_name_for_records(likeliest[-2]) if len(likeliest) > 1 else True
    first = [likeliest, *named] if is_named else [*named, likeliest]
    return list(dict.fromkeys([*first, *census.siblings_like(likeliest), *levels]))


def _inside(census: Census, path: Path) -> dict[str, Any]:
    """The keys for what is in a record, and in the parents that it has several of."""
    parents = _parents(census, path)
    addresses = _addresses(census, path, parents)
    named_by = {
        address: name for inner, address in addresses.items() if (name := census.naming_attribute(inner))
    }
    lists = sorted(
        address
        for inner, address in addresses.items()
        if inner in census.repeating and address not in named_by
    )
    found = {"lists": lists, "named_by": named_by, "parents": [parent[-1] for parent in parents]}
    if not parents:
        found["only_one"] = [
            path[length - 1] for length in range(2, len(path)) if _has_fields(census, path, length)
        ]
    return {key: value for key, value in found.items() if value}


def _addresses(census: Census, path: Path, parents: list[Path]) -> dict[Path, str]:
    """How the keys name each element that ends up in an event."""
    addresses = {inner: "/".join(inner[len(path) :]) for inner in census.inside(path)}
    for parent in parents:
        off_the_way = (each for each in census.inside(parent) if each[len(parent)] != path[len(parent)])
        addresses |= {each: "/".join(each[len(parent) - 1 :]) for each in off_the_way}
    return addresses


def _parents(census: Census, path: Path) -> list[Path]:
    """From the outermost that repeats, those that have fields of their own."""
    outer = dropwhile(
        lambda each: each not in census.repeating, (path[:length] for length in range(1, len(path)))
    )
    return [each for each in outer if _has_fields(census, path, len(each))]


def _has_fields(census: Census, path: Path, length: int) -> bool:
    return census.values[path[:length]] > census.values[path[: length + 1]]
