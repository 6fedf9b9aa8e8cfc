"""Running a pipeline over the files of a request, one after the other."""

from collections.abc import Iterator
from typing import NamedTuple

from agent.errors import naming
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally
from agent.runtime.workers.bodies import Part


class FileOutcome(NamedTuple):
    place: int
    """Of its file among the files."""
    name: str
    outcome: Outcome


def outcomes_in(pipeline: Pipeline, files: list[Part], tally: Tally) -> Iterator[FileOutcome]:
    for place, file in enumerate(files):
        name = file.file_name or "-"
        with naming(name):
            pipeline.start_file()
            source, batches = pipeline.read(file.data, None, file.file_name, file.charset)
            for outcome in Run(pipeline, source, tally, file.file_name).over(batches):
                yield FileOutcome(place, name, outcome)
