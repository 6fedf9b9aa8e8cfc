"""`agent export`."""

from pathlib import Path

from agent.cli.files import pipeline_text, take_standard_output
from agent.export import export
from agent.pipeline import Pipeline
from agent.runtime.reading.inputs import SAMPLE_BYTES
from agent.runtime.reading.samples import read_samples
from agent.settings import Setup


def run(setup: Setup, folder: Path, pipeline: str, sample: str | None, form: str, table: str) -> None:
    with take_standard_output() as out:
        checked = Pipeline(pipeline_text(pipeline, folder), setup.load(), only_check=not sample)
        samples = read_samples(sample, SAMPLE_BYTES, setup.limits) if sample else []
        read = (checked.read(each.data, name=each.name) for each in samples if each.data)
        out.write(export(checked, form, table, *read).encode())
