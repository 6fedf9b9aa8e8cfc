"""A failure's reason says what is wrong, and holds nothing from the record."""

import ast
import json
import random
import string
from contextlib import suppress

import pytest

from agent.errors import PipelineError
from agent.formats import JSON_EVENTS
from agent.formats.messages import MessageReader
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.expressions.functions import FUNCTIONS
from agent.pipeline.steps import STEPS
from agent.tokenizers import __all__ as TOKENIZERS
from tests.helpers import BUILT_INS, scrutinize, workbook

FALLBACKS = ("the record does not fit this step", "the record cannot be read")
_random = random.Random(5)
WORDS = ["".join(_random.choices(string.ascii_lowercase, k=length)) for length in (9, 12)]
NUMBERS = [_random.randrange(10**7, 2 * 10**7) for _ in WORDS]


def odd_values(word, number):
    texts = [
        word,
        f"{number}.5",
        f"{number},{number}",
        f"%ff{word}",
        f'{{"{word}": 1',
        f"{word},{word},{word}",
    ]
    texts += [f"x={word}", f'{{"{word}": 1, "{word}": 2}}', f"POINT (1 {number})", f"2024-03-25 {word}"]
    return [*texts, number, -number, number + 0.5, [word, number], {word: number}]


def failures_of(pipeline, data, environment):
    checked = Pipeline(pipeline, environment)
    source, batches = checked.read(data.encode(errors="surrogateescape") if isinstance(data, str) else data)
    return [each.failure for outcome in Run(checked, source).over(batches) for each in outcome.failed]


def reasons_for(pipeline, data_with, environment=None):
    """They must be the same whichever marker the records have."""
    found = []
    for word, number in zip(WORDS, NUMBERS, strict=True):
        failures = failures_of(pipeline, data_with(word, number), environment or Environment(BUILT_INS))
        for failure in failures:
            assert not any(text in failure.redacted.lower() for text in (word, str(number), *FALLBACKS)), (
                failure
            )
        found.append([failure.redacted for failure in failures])
    assert found[0] == found[1]
    return found[0]


def on_json_lines(step):
    return {"source": {"format": "jsonl"}, "steps": [step]}


def with_odd_values(event):
    return lambda word, number: "".join(
        json.dumps(event | {name: odd}) + "\n" for name in event for odd in odd_values(word, number)
    )


def tokenizer(name):
    return {"tokenizer enricher": {"tokenizers": {"x": name}}}


def test_steps_give_reasons(tmp_path):
    (tmp_path / "sites.csv").write_text("code,network,town\n7,10.7.0.0/16,Leeds\n")
    environment = Environment(BUILT_INS, lookups=tmp_path)
    cases = [
        ({kind: options}, event)
        for kind, step in STEPS.items()
        if kind != "node"
        for options, event, _ in step.examples
    ]
    steps = [
        *({"cast": {"field": "x", "type": kind}} for kind in ("integer", "decimal", "boolean")),
        *(tokenizer(f"agent.tokenizers.{name}") for name in TOKENIZERS if "UserAgent" not in name),
        {"timestamp": {"field": "x", "format": "%d/%m/%Y", "as": "day"}},
        {"filter": {"field": "x", "in": [1, 2]}},
        {"filter": {"field": "x", "gt": 1}},
        {"split": {"field": "x", "separator": ",", "into": ["a", "b"]}},
        {"parse": {"field": "x", "grok": "%{NOTSPACE:n:int}"}},
        {"set": {"field": "x", "to": "1"}},
        {"set": {"field": "x.a.b", "to": "1"}},
    ]
    cases += [(step, {"x": None}) for step in steps]
    reasons = {
        each
        for step, event in cases
        for each in reasons_for(on_json_lines(step), with_odd_values(event), environment)
    }
    assert reasons >= {
        "x: the value is not a whole number; cast to decimal instead",
        "x: the value is not a date or time in the format %d/%m/%Y",
        "x: the value is text, and nothing in the list is; convert the field first",
        "x: the longitude is not between -180 and 180",
        "the event has another value for x; set the option overwrite",
    }


def calls_with_a_field():
    """Each function's first example, with each of its arguments in turn from the record."""
    for function in FUNCTIONS.values():
        for call in ast.walk(ast.parse(next(iter(function.examples), ""))):
            if isinstance(call, ast.Call) and call.func.id == function.name:
                given = list(map(ast.unparse, call.args))
                for at in range(len(given)):
                    yield f"{function.name}({', '.join([*given[:at], 'x', *given[at + 1 :]])})"


def test_expressions_give_reasons():
    operations = ["x + 1", "x / 0", "x < 1", "1 in x", "x[0]", "x[1:]", "'a' in x", "f'{x:05d}'", "-x"]
    reasons = set()
    for text in [*operations, *calls_with_a_field()]:
        with suppress(PipelineError):  # that argument has to be written out
            pipeline = on_json_lines({"set": {"field": "y", "to": text}})
            reasons.update(reasons_for(pipeline, with_odd_values({"x": None})))
    assert len(reasons) > len(FUNCTIONS)


TABLE = "item,qty,price\nbolt,4,1.5\nnut,7,0.5\n"
XML = "<all><row><a>1</a><b>2</b></row><row><a>3</a><b>4</b></row>"
ROWS = [line.split(",") for line in TABLE.split()]


@pytest.mark.parametrize(
    ("sample", "later", "reason"),
    [
        (TABLE, TABLE + "@,1\nnut,1,2\n", "the line has too few cells"),
        (TABLE, TABLE + "@,1,2,@,@\nnut,1,2\n", "the line has too many cells"),
        (TABLE, TABLE + 'nut,1,"@', "the line is cut off"),
        (TABLE, TABLE + "@\udcff,1,2\n", "a byte is not utf-8"),
        (TABLE, TABLE + "\n@,total\n@,1\n@,2\n", "the line is in another table"),
        (TABLE, "item,qty@,price\n@,1,2\n", "the record lacks 'qty'"),
        ('{"a": 1}\n{"a": 2}\n', '{"a": 1}\n{"a": @}\n{"a": 2}\n', "not valid JSON"),
        ('{"a": 1}\n{"a": 2}\n', '{"@": 1, "@": 2}\n', "a key repeats"),
        (
            '{"rows": [{"a": 1}, {"a": 2}]}',
            '{"rows": [{"a": 1}], "@": [{"a": 2}, {"a": 3}]}',
            "a list is not rows",
        ),
        (XML + "</all>", XML + "<@><a>5</a><b>6</b></@></all>", "an element is not at all/row"),
        (XML + "</all>", XML + "<row>@</@>", "the XML is malformed"),
        ("a=1 b=2 c=3\n" * 3, "@ @\na=1 b=2 c=3\n", "the line does not start with"),
    ],
)
def test_sources_give_reasons(sample, later, reason):
    reasons = reasons_for(scrutinize(sample)["pipeline"], lambda word, _: later.replace("@", word))
    assert reasons and all(each.startswith(reason) for each in reasons)


def test_a_reason_does_not_name_a_sheet():
    pipeline = scrutinize(workbook(parts=ROWS))["pipeline"]
    [reason] = set(reasons_for(pipeline, lambda word, _: workbook(parts=ROWS, **{word: ROWS})))
    assert reason.startswith("another sheet has these columns too")


def test_a_reason_leaves_out_what_an_input_quotes():
    faults = {0: f"the message is of the topic {WORDS[0]!r}, which is not wanted"}
    records = MessageReader(JSON_EVENTS, Limits(), are_records=True).read([b"{}"], faults, [])
    assert records.redacted == {0: "the message is of the topic, which is not wanted"}


PLUGINS = """\
from faxe import Faxe
from agent.sdk import FieldTokenizer, Misfit

class Raises(FieldTokenizer):
    def decode(self, value): raise KeyError(value)
class Refuses(FieldTokenizer):
    def decode(self, value): raise Misfit(str(value), str(value))
class Reports(Faxe):
    def handle_point(self, point): self.error(str(point))
class Emits(Faxe):
    def handle_point(self, point): self.emit(str(point))
"""


def test_a_plug_in_is_not_quoted(load):
    environment = Environment(load(odd=PLUGINS, reports=PLUGINS, emits=PLUGINS))
    for step, reason in [
        (
            tokenizer("odd.Raises"),
            "x: odd.Raises: it raises KeyError (odd.py, line 5)",
        ),
        (
            tokenizer("odd.Refuses"),
            "x: odd.Refuses: it raises Misfit (odd.py, line 7)",
        ),
        ({"node": {"name": "reports"}}, "reports.Reports: it reports an error, and emits nothing"),
        ({"node": {"name": "emits"}}, "emits.Emits: emit takes an event, a point or a list of them"),
    ]:
        assert set(reasons_for(on_json_lines(step), with_odd_values({"x": None}), environment)) == {reason}
