import csv
import io
import json
import os
from pathlib import Path

import openpyxl
import pytest

import agent
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.store import Store
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
BUILT_INS = agent.load_registry()


def scrutinize(data, query=None, registry=BUILT_INS, target=None):
    return agent.scrutinize(data, registry, query=query, target=target)


def enrich(pipeline, events, registry=BUILT_INS, **more):
    return agent.enrich(pipeline, events, registry, **more)


def through(data, query=None, registry=BUILT_INS):
    """The report, and the result of its pipeline on the same data."""
    report = scrutinize(data, query, registry)
    return report, enrich(report["pipeline"], data, registry)


def events_of(data, query=None):
    result = through(data, query)[1]
    assert result["errors"] == []
    return result["events"]


def as_csv(**columns):
    out = io.StringIO()
    rows = zip(*columns.values(), strict=True)
    csv.writer(out).writerows([["row", *columns], *([number, *row] for number, row in enumerate(rows))])
    return out.getvalue()


def workbook(change=None, **sheets):
    """`change` is given the book before it is saved."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(out)
    return out.getvalue()


def column(values, name="x", **answers):
    """One column's report, its values after the pipeline, and the questions."""
    query = {"delimiter": ",", "header_rows": 1} | {f"{option}.{name}": v for option, v in answers.items()}
    report, result = through(as_csv(**{name: values}), query)
    return report["columns"][1], [event[name] for event in result["events"]], report["questions"]


def events_with_state(pipeline, events, database, owner="test"):
    """As a feed would run it: from the stored state, which it then changes."""
    batches = read_events(list(map(json.dumps, events)), pipeline.environment.limits)
    engine = Engine(
        pipeline, Finite([InputFile(JSON_EVENTS, batches, follows_on=True)]), store=Store(database, owner)
    )
    return [event for outcome in engine.run() for event in outcome.events]


def needs(program, name):
    """Skip where a program is absent, except in CI, which must have it."""
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    return program
