"""Counting the elements of an XML sample, to find the one that is a record."""

from collections import Counter, defaultdict
from functools import cached_property

from agent.formats.documents.envelope import SHARE_TO_ASK_ABOUT, is_a_name_for_records
from agent.formats.documents.xmlvalues import VALUE_ATTRIBUTES
from agent.formats.documents.xmlwalker import Element, ElementPath, XmlWalker
from agent.limits import Limits

# How many of a document's values a repeating element must hold, to be its records.
_SHARE_WITH_FIELDS, _SHARE_OF_TEXT_ALONE = 0.3, 0.9
_SHARE_OF_ITS_PARENT = 0.5
_FEWEST_IN_A_PARENT = 3
_NAMING_ATTRIBUTES = ("name", "key", "k", "n")
_MOST_NAMES = 500
_NEARLY_ALL = 0.75


class ElementCounts(XmlWalker):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.counts: Counter[ElementPath] = Counter()
        self._own_values: Counter[ElementPath] = Counter()
        self.repeating: set[ElementPath] = set()
        """The elements that repeat within one parent, or as one root after another."""
        self.structured: set[ElementPath] = set()
        """The elements that have children or attributes."""
        self._naming: defaultdict[ElementPath, Counter[str]] = defaultdict(Counter)
        self._valued: Counter[ElementPath] = Counter()
        self._names: defaultdict[ElementPath, set[str]] = defaultdict(set)

    def closed(self, element: Element) -> None:
        path = element.path
        self.counts[path] += 1
        self._own_values[path] += len(element.attributes) + (not element.children)
        if element.children or element.attributes:
            self.structured.add(path)
        if path[-1] in self.open[-1].children if self.open else self.counts[path] > 1:
            self.repeating.add(path)
        if self.open:
            self.open[-1].children[path[-1]] = []
            self.open[-1].texts = self.open[-1].all_text = []
        if element.attributes and not element.children:
            self._note_name(element)

    @cached_property
    def values(self) -> Counter[ElementPath]:
        """The number of values in each element and all that is inside it. Ask only once everything has been read."""
        values: Counter[ElementPath] = Counter()
        for path, count in self._own_values.items():
            values.update({path[:length]: count for length in range(1, len(path) + 1)})
        return values

    def _note_name(self, element: Element) -> None:
        """Note an element that holds nothing but a name and a value."""
        others = [key for key in element.attributes if key.lower() not in VALUE_ATTRIBUTES]
        if len(others) == 1 and others[0].lower() in _NAMING_ATTRIBUTES:
            self._naming[element.path][others[0]] += 1
            self._valued[element.path] += len(element.attributes) > 1 or bool("".join(element.texts).strip())
            if len(self._names[element.path]) <= _MOST_NAMES:
                self._names[element.path].add(element.attributes[others[0]])

    def naming_attribute(self, path: ElementPath) -> str | None:
        """The attribute that names a field, as in <Data Name="user">. A field's name recurs from record to record."""
        naming, names = self._naming.get(path), len(self._names.get(path, ()))
        if not naming or path not in self.repeating or len(naming) > 1 or not 1 < names <= _MOST_NAMES:
            return None
        count = self.counts[path]
        hold_fields = naming.total() >= _NEARLY_ALL * count and 2 * self._valued[path] >= count
        come_again = self.counts[path[:-1]] == 1 or names <= _NEARLY_ALL * count
        return next(iter(naming)) if hold_fields and come_again else None

    def siblings_like(self, path: ElementPath) -> list[ElementPath]:
        """Other elements beside the records that repeat, and have fields."""
        return sorted(
            each for each in self.repeating & self.structured if each[:-1] == path[:-1] and each != path
        )

    def outermost_record(self) -> ElementPath:
        """The repeating element that holds the most values, and of equals the outermost."""
        total = max(self.values.values())
        repeating = [
            path
            for path in self.repeating
            if self.values[path]
            > total * (_SHARE_WITH_FIELDS if path in self.structured else _SHARE_OF_TEXT_ALONE)
        ]
        if repeating:
            return max(sorted(repeating), key=lambda path: (self.values[path], -len(path)))
        # One record: go down through elements that hold nothing but one other.
        whole = [path for path in self.structured if self.values[path] == total]
        return max(whole, key=len) if whole else min(self.counts, key=len)

    def called_records(self) -> list[ElementPath]:
        """The repeating elements under a name such as `data`, if they hold a fair part of the values."""
        least = SHARE_TO_ASK_ABOUT * max(self.values.values())
        return sorted(
            path
            for path in self.repeating & self.structured
            if len(path) > 1
            and is_a_name_for_records(path[-2])
            and self.counts[path[:-1]] == 1
            and self.values[path] > least
        )

    def inside(self, parent: ElementPath) -> list[ElementPath]:
        return [path for path in self.counts if path[: len(parent)] == parent != path]

    def records_inside(self, parent: ElementPath) -> ElementPath | None:
        """The inner element of which `parent` is mostly a batch, if there is one."""
        inside = [
            path
            for path in self.repeating & self.structured & set(self.inside(parent))
            if not self.naming_attribute(path)
        ]
        best = max(sorted(inside), key=lambda path: (self.values[path], -len(path)), default=parent)
        is_most = self.values[best] > _SHARE_OF_ITS_PARENT * self.values[parent]
        return best if is_most and self.counts[best] >= _FEWEST_IN_A_PARENT * self.counts[parent] else None

    def are_batches(self, parent: ElementPath, inner: ElementPath) -> bool:
        """There are many orders with a few items each, but few statements with many entries."""
        return self.counts[inner] / self.counts[parent] >= self.counts[parent]
