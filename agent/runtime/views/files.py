"""Running a pipeline over the files of a request, one after the other."""

from collections.abc import Iterator

from agent.engine import Engine
from agent.engine.inputs import UNNAMED, Ended, Finite, InputFile
from agent.errors import naming
from agent.pipeline import Outcome, Pipeline
from agent.pipeline.running.tally import Tally
from agent.runtime.reading.inputs import named
from agent.runtime.workers.bodies import Part


def outcomes_in(pipeline: Pipeline, files: list[Part], tally: Tally) -> Iterator[tuple[int, Outcome]]:
    """Each outcome, with the index of its file."""
    for place, file in enumerate(files):
        with naming(name := file.file_name or UNNAMED):
            source, batches = pipeline.read(file.data, None, file.file_name, file.charset)
        read = InputFile(source, named(batches, name), name, file.file_name)
        engine = Engine(pipeline, Finite([read], Ended(is_for_good=place == len(files) - 1)))
        yield from ((place, outcome) for outcome in engine.run())
        tally.add(engine.tally)
