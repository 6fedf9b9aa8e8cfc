"""A sample of some files, which takes in the later records that its pipeline was not ready for."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from agent.connectors.files.reading import name_in_events
from agent.errors import UnknownFormatError
from agent.library.surprises import Surprises
from agent.pipeline import Environment, Outcome, Pipeline
from agent.runtime.reading.finite import GivenFile
from agent.runtime.reading.samples import Start, read_samples
from agent.schema import Field
from agent.scrutinizer.options import Rest
from agent.scrutinizer.scrutinize import scrutinize
from agent.scrutinizer.targets.choice import Given
from agent.values.names.words import spread

_OF_ONE_FILE, _OF_ALL_FILES, _LEAST = 2 << 20, 8 << 20, 64 << 10  # bytes
_MOST_FILES = 200  # at first, and in each further round


class GrowingSample:
    def __init__(self, files: list[GivenFile], environment: Environment) -> None:
        self._environment, self._files = environment, {name_in_events(each.called): each for each in files}
        self._size = max(_LEAST, min(_OF_ONE_FILE, _OF_ALL_FILES // len(files)))
        self._starts: dict[str, list[Start]] = {}
        """The starts of each file that is in the sample, by its name. An archive has several."""
        self._rests = defaultdict[str | None, Rest](Rest)
        self._surprises = Surprises(set(), [], set())
        self._add(spread(list(self._files), _MOST_FILES))

    def _add(self, names: list[str]) -> None:
        for name in names:
            self._starts[name] = read_samples(
                self._files[name].location, self._size, self._environment.limits, name
            )

    def report(self, answers: Mapping[str, Any], target: Given | None) -> dict[str, Any]:
        files = [start.as_file for name in self._files for start in self._starts.get(name, ())]
        report = scrutinize(files, list(answers.items()), self._environment, target, self._rests)
        if not report["known"]:
            sentence = report["summary"].rpartition(" The pipeline")[0]
            raise UnknownFormatError(
                f"{sentence} Teach it the format with a plug-in. "
                "To have the lines as text, give answers={'format': 'lines'}."
            )
        return report

    def watch(self, pipeline: Pipeline, report: dict[str, Any]) -> Callable[[Outcome], None]:
        """Start to collect surprises. Returns the function to call with each outcome of the report's pipeline."""
        typed = {name for name, kind in pipeline.schema.top.items() if kind.name != "empty"}
        asked = [Field(each["column"]) for each in report["questions"] if each["column"]]
        whole = {start.name for starts in self._starts.values() for start in starts if start.is_whole}
        self._surprises = Surprises(typed, asked, whole)
        return self._surprises.note

    def grow(self) -> bool:
        """Add to the sample what the last run was surprised by. Returns False if there is nothing to add.

        Source keys that a file needs are added before its records: with `totals`, a row of totals is no surprise.
        """
        found = self._surprises
        if unseen := [name for name in found.inputs if name not in self._starts]:
            self._add(spread(unseen, _MOST_FILES))
            return True
        in_another_encoding = found.undecoded.keys() - found.beyond_ascii
        if garbled := [name for name in in_another_encoding if not self._rests[name].undecoded]:
            for name in garbled:
                self._rests[name].undecoded = found.undecoded[name]
            return True
        needed = found.needed_keys()
        if new := [
            name for name, keys in needed.items() if not keys.items() <= self._rests[name].keys.items()
        ]:
            for name in new:
                self._rests[name].keys |= needed[name]
            return True
        records, found.records = found.records, defaultdict(list)
        for name, kept in records.items():
            self._rests[name].records += kept
        return bool(records)
