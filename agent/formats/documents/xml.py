"""XML: finding the element that is a record."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from operator import or_
from typing import Any

from pydantic import Field as Option

from agent.errors import SourceError
from agent.formats.abilities import Uncuttable, union
from agent.formats.documents.envelope import is_a_name_for_records
from agent.formats.documents.jsonreader import read_events
from agent.formats.documents.nested import Nested
from agent.formats.documents.xmlcensus import ElementCounts
from agent.formats.documents.xmlreader import XmlReader, declares_another
from agent.formats.documents.xmlwalker import ElementPath
from agent.formats.format import CouldWin, Reading, SourceQuestion
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.limits import Limits

_OPENING = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(\s+[\w:.-]+=|\s*/?>\s*<))")
_START = 200
_COUNTED = 16 << 20  # bytes, by whose elements the record is chosen


class Xml(Nested, Uncuttable):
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
        elements = ElementCounts(sample.limits)
        fault = elements.read(sample.first_text(_COUNTED).lstrip().encode(errors="replace").decode(), True)
        if not elements.counts:
            raise SourceError(f"No element can be read: {fault}. If it is not XML, give its format.")
        levels = _levels(elements)
        source = cls.around(sample, record_path=list(levels[0]))
        source = source.filled(**_inside(elements, tuple(source.record_path or ())))
        if declares_another(sample.data[:_START].decode("latin-1"), source.encoding):
            source = source.filled(check_encoding=False)
        choices = [
            (f"{path[-1]}, of which there are {elements.counts[path]:,}", {"record_path": list(path)})
            for path in levels
        ]
        is_open = len(levels) > 1 and "record_path" not in sample.given
        question = SourceQuestion("Which element is a record?", choices)
        yield Reading(source, questions=(question,) if is_open else ())

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(texts, limits, advice="what follows a fault in XML must be mended in its file")

    def reader(self, limits: Limits) -> XmlReader:
        if not self.record_path:
            raise SourceError("A source of the format xml needs record_path, such as [stock, item].")
        return XmlReader(self, limits)


def _levels(elements: ElementCounts) -> list[ElementPath]:
    """The elements that could be the records, the likeliest first."""
    levels, best = [elements.outermost_record()], 0
    while inner := elements.records_inside(levels[-1]):
        if best == len(levels) - 1 and elements.are_batches(levels[-1], inner):
            best += 1
        levels.append(inner)
    likeliest = levels.pop(best)
    named = [path for path in elements.called_records() if path[: len(likeliest)] != likeliest[: len(path)]]
    is_named = is_a_name_for_records(likeliest[-2]) if len(likeliest) > 1 else True
    first = [likeliest, *named] if is_named else [*named, likeliest]
    return list(dict.fromkeys([*first, *elements.siblings_like(likeliest), *levels]))


def _inside(elements: ElementCounts, path: ElementPath) -> dict[str, Any]:
    """The keys for what is in a record, and in the parents that it has several of."""
    parents = _parents(elements, path)
    addresses = _addresses(elements, path, parents)
    named_by = {
        address: name for inner, address in addresses.items() if (name := elements.naming_attribute(inner))
    }
    lists = sorted(
        address
        for inner, address in addresses.items()
        if inner in elements.repeating and address not in named_by
    )
    found = {"lists": lists, "named_by": named_by, "parents": [parent[-1] for parent in parents]}
    if not parents:
        found["only_one"] = [
            path[length - 1] for length in range(2, len(path)) if _has_fields(elements, path, length)
        ]
    return {key: value for key, value in found.items() if value}


def _addresses(
    elements: ElementCounts, path: ElementPath, parents: list[ElementPath]
) -> dict[ElementPath, str]:
    """How the keys name each element that ends up in an event."""
    addresses = {inner: "/".join(inner[len(path) :]) for inner in elements.inside(path)}
    for parent in parents:
        off_the_way = (each for each in elements.inside(parent) if each[len(parent)] != path[len(parent)])
        addresses |= {each: "/".join(each[len(parent) - 1 :]) for each in off_the_way}
    return addresses


def _parents(elements: ElementCounts, path: ElementPath) -> list[ElementPath]:
    """The elements around the record that have fields of their own, from the outermost one that repeats."""
    outer = dropwhile(
        lambda each: each not in elements.repeating, (path[:length] for length in range(1, len(path)))
    )
    return [each for each in outer if _has_fields(elements, path, len(each))]


def _has_fields(elements: ElementCounts, path: ElementPath, length: int) -> bool:
    return elements.values[path[:length]] > elements.values[path[: length + 1]]
