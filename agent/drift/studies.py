"""Studying kept records as the scrutinizer would a sample."""

from typing import Any

from agent.pipeline import Environment, Pipeline
from agent.pipeline.abilities import Masks
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.options import Answers, Options, Settings
from agent.scrutinizer.unpacking.explore import Explorer
from agent.values.jsontext import Event


def study_events(
    events: list[Event], answers: dict[str, Answers], environment: Environment
) -> dict[str, Study]:
    explorer = Explorer(environment, Options(settings=Settings(depth=0), answers=answers))
    studies = explorer.explore(
        ColumnStore.of(events), Level(len(events), textual=True, machine_written=False)
    )
    return {study.field: study for study in reachable(studies)}


def study_values(values: list[Any], answers: Answers, environment: Environment) -> Study:
    return study_events([{"value": value} for value in values], {"value": answers}, environment)["value"]


def secrets_in(events: list[Event], pipeline: Pipeline) -> set[str]:
    """The texts in these events that the pipeline's masks would hide."""
    return {text for step in pipeline.steps_that(Masks) for event in events for text in step.secrets(event)}
