"""Reading files for which no pipeline is given.

The agent writes a pipeline for the start of each file. If later records surprise that pipeline, they join the sample,
and all is read again. So a large file gets the types that a small one with the same values would.
"""

from collections.abc import Mapping
from typing import Any

from agent.library.sample import GrowingSample
from agent.library.table import Table
from agent.pipeline import Environment, Pipeline
from agent.runtime.reading.finite import GivenFile
from agent.scrutinizer.targets.choice import Given
from agent.values import jsontext

_MOST_ROUNDS = 6


def discovered(
    files: list[GivenFile], answers: Mapping[str, Any], target: Given | None, environment: Environment
) -> Table:
    sample = GrowingSample(files, environment)

    def read_by(report: dict[str, Any]) -> Table:
        pipeline = Pipeline(report["pipeline"], environment)
        return Table(pipeline, files, sample.watch(pipeline, report))

    table = read_by(report := sample.report(answers, target))
    for _ in range(_MOST_ROUNDS):
        if not sample.grow():
            break
        if not _reads_alike(table, (report := sample.report(answers, target))["pipeline"]):
            table = read_by(report)
    table.report, table.pipeline = report, jsontext.copy_of(report["pipeline"])
    return table


def _reads_alike(table: Table, revised: dict[str, Any]) -> bool:
    """Whether the revised pipeline would give the same table. A new shape matters only if records have failed."""
    keys = ("source", "steps", "shape") if table.counts["failed"] else ("source", "steps")
    return all(_essence(table.pipeline, key) == _essence(revised, key) for key in keys)


def _essence(pipeline: dict[str, Any], key: str) -> Any:
    if key != "shape":
        return pipeline[key]
    return {field: shape | {"nulls": 0} for field, shape in pipeline[key].items()}
