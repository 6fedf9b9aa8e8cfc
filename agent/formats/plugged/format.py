"""A user's format, as a pipeline's source."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import ClassVar

from agent.errors import SourceError
from agent.formats.abilities import Mendable, Uncuttable
from agent.formats.format import CouldWin, Reading
from agent.formats.plugged.blocks import matches
from agent.formats.plugged.reader import PluggedReader, misfit_opening
from agent.formats.reader import Records, split_lines
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.plugins import Registry
from agent.plugins.blame import class_name
from agent.sdk import LineFormat, RecordFormat

_CHARACTERS_SEEN = 1 << 16


class Plugged(Uncuttable, Mendable):
    """Each user's format has a subclass. This class itself stands for a format that is not loaded."""

    announces_itself = True

    plugin: ClassVar[LineFormat | RecordFormat]
    registry: ClassVar[Registry]

    @classmethod
    def kind_for(cls, plugin: LineFormat | RecordFormat, registry: Registry) -> type["Plugged"]:
        declared = {"names": (plugin.name,), "title": plugin.title, "plugin": plugin, "registry": registry}
        return type(type(plugin).__name__, (cls,), declared | {"__module__": __name__})

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        if sample.insisted or cls.opens(sample.text):
            yield Reading(cls.around(sample), is_declared=True)

    @classmethod
    def opens(cls, text: str) -> bool:
        plugin = cls.plugin
        cls.registry.announce(f"the format {class_name(type(plugin))}")
        lines, _ = split_lines(text[:_CHARACTERS_SEEN], plugin.line_end)
        start = dropwhile(lambda line: not line.strip() or matches(plugin.comment, line), lines)
        is_signed = re.match(plugin.signature, (plugin.line_end or "\n").join(start), re.MULTILINE)
        cls.registry.announce("")
        return is_signed is not None

    def settled(self, sample: Sample) -> Reading:
        return Reading(self, as_text=tuple(self.plugin.text_fields))

    def reader(self, limits: Limits) -> PluggedReader:
        if type(self) is Plugged:
            raise SourceError(
                f"The format {self.format} is no longer loaded. Put its plug-in back on --path."
            )
        return PluggedReader(self.plugin, self.registry, self.decoder(), limits)

    def is_fault_of_its_code(self, message: str) -> bool:
        return misfit_opening(self.format) in message

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        """Read each text alone, so that none is taken for part of the one before. A header may be what has failed."""
        source, out = self.in_charset("utf-8"), Records()
        for text in texts:
            reader = source.reader(limits)
            reader.checks_footers = False
            if header and header != text:
                reader.skim(_encoded(header), final=True)
            for records in reader.feed(_encoded(text), final=True):
                out.extend(records)
        return [out]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
