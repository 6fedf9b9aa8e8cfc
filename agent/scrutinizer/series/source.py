"""One source for all the files of a series, with a variant for each other way that they are written."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

from agent.errors import AgentError
from agent.formats import Format, Records
from agent.formats.abilities import Binary, JoinsKeys, union
from agent.formats.keys import Keys
from agent.formats.variants import changed, suits
from agent.limits import Limits
from agent.schema.names import Names
from agent.scrutinizer.samples import SampleFile

_ONLY_FOR_ITS_FILE = ("columns", "skip_rows", "aliases")


class SeriesSource:
    def __init__(
        self, names: dict[SampleFile, dict[str, str]], aliases: dict[str, list[str]], limits: Limits
    ) -> None:
        """`names` has, for each file's columns, their names in the series."""
        self._names, self._limits = names, limits
        self._kinds = {file.source.format: type(file.source) for file in names}
        self.columns = list(dict.fromkeys(name for own in names.values() for name in own.values()))
        first = next((file for file in names if file.source.keys.get("header_rows") != 0), next(iter(names)))
        given = first.source.aliases
        self._aliases = given | {name: [*given.get(name, ()), *others] for name, others in aliases.items()}
        self.known = Names(self.columns, self._aliases)
        self._gathered = _gathered([file.source for file in names])
        self.keys = self._shared_keys(first)
        self.changes: dict[SampleFile, Keys] = {}
        for file in names:
            self.changes[file] = self._changes_for(file)

    def source_for(self, changes: Keys) -> Format:
        keys = changed(self.keys, changes)
        return self._kinds[keys["format"]].model_construct(**keys)

    def renamed(self, batches: Iterator[Records]) -> Iterator[Records]:
        """The batches with each field under its name in the series. A table's reader has seen to that already."""
        layouts: dict[tuple[str, ...], list[str]] = {}
        known = set(self.columns)
        for records in batches:
            for place, event in enumerate(records.events):
                if not known.issuperset(event):
                    if (names := tuple(event)) not in layouts:
                        matched = self.known.match(names)
                        layouts[names] = [matched.get(name, name) for name in names]
                    records.events[place] = dict(zip(layouts[names], event.values(), strict=True))
            yield records

    def _own_keys(self, file: SampleFile) -> Keys:
        """The keys with which the file is read alone, but with the names and the allowances of the series."""
        keys = file.source.keys
        joined = file.source.gathered if isinstance(file.source, JoinsKeys) else {}
        keys |= {key: value for key, value in self._gathered.items() if key in joined and key != "skip_rows"}
        if keys.get("columns"):
            keys["columns"] = [self._names[file].get(name, name) for name in keys["columns"]]
        return keys | ({"aliases": self._aliases} if self._aliases else {})

    def _shared_keys(self, first: SampleFile) -> Keys:
        keys = self._own_keys(first)
        if keys.get("columns") and keys.get("header_rows") != 0:
            of_sources = (name for file in self._names for name in self._own_keys(file).get("columns") or ())
            keys |= {"columns": list(dict.fromkeys([*keys["columns"], *of_sources]))}
            keys |= {key: self._gathered[key] for key in keys.keys() & self._gathered}
        return keys

    def _changes_for(self, file: SampleFile) -> Keys:
        """The fewest changes to the shared keys that read the file just as alone; if possible, an earlier file's."""
        own = self._own_keys(file)
        kind = type(file.source)
        shared = kind.model_construct(**changed(self.keys, {"format": own["format"]}))
        alone = kind.model_construct(**own)
        every = {
            key: getattr(alone, key)
            for key in kind.model_fields
            if getattr(alone, key) != getattr(shared, key)
        }
        if kind is not self._kinds[self.keys["format"]]:  # any name of one format reads the same
            every = {"format": own["format"]} | every
        few = {
            key: value
            for key, value in every.items()
            if key not in _ONLY_FOR_ITS_FILE or key not in self.keys
        }
        known: list[Keys] = reduce(union, ([each] for each in self.changes.values()), [{}])
        tried = [few] if few in known else [*known, few]
        sufficient = (each for each in tried if self._reads_alike(file, each, alone, whole=each != few))
        return next(sufficient, every)

    def _reads_alike(self, file: SampleFile, changes: Keys, alone: Format, whole: bool) -> bool:
        """Whether the changed source reads the file as `alone` does. Unless `whole`, the first batch tells."""
        source = self.source_for(changes)
        if isinstance(source, Binary) != isinstance(alone, Binary):
            return False
        if not suits(source, file.data) and suits(alone, file.data):
            return False
        try:
            readings = (islice(self._outcomes(each, file), None if whole else 1) for each in (source, alone))
            return all(one == other for one, other in zip(*readings, strict=True))
        except (AgentError, ValueError):
            return False

    def _outcomes(self, source: Format, file: SampleFile) -> Iterator[tuple[Any, ...]]:
        for records in self.renamed(source.read(file.data, self._limits)):
            if records.inputs:
                yield records.events, list(records.faults)


def _gathered(sources: list[Format]) -> Keys:
    joining = [source for source in sources if isinstance(source, JoinsKeys)]
    ways = {key: join for source in joining for key, join in source.gathered.items()}
    values = {
        key: [each.keys[key] for each in joining if key in each.gathered and each.keys.get(key) is not None]
        for key in ways
    }
    return {key: reduce(ways[key], found) for key, found in values.items() if found}
