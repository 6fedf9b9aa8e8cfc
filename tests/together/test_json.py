"""The items of a JSON list, taken many at once, come out as they do one by one."""

import json
import random

from agent.formats import FORMATS
from agent.formats.documents import envelope, jsonreader
from agent.limits import Limits

ODD = [
    '{"a": 1, "a": 2}',
    '{"a": NaN}',
    '{"a": }',
    '"},"',
    "[[[[1]]]]",
    "7",
    '{"a": "\\ud800"}',
    '{"a": "',
    "",
    "1e999999999",
]


def generated(seed):
    chance = random.Random(seed)
    make = chance.choice(
        [
            lambda: {"a": chance.random(), "b": "é},{"},
            lambda: {"a": [{"b": 1}, {"b": 2}], "c": {}},
            lambda: chance.randrange(99),
            lambda: [1, [2]],
        ]
    )
    indent, between = chance.choice([None, 1]), chance.choice([",", ", ", ",\n", "\n,"])
    items = [
        chance.choice(ODD) if chance.random() < 0.02 else json.dumps(make(), indent=indent) for _ in range(60)
    ]
    text, keys = f"[{between.join(items)}]", {"wrap": chance.choice([None, "value"])}
    if chance.random() < 0.5:
        text, keys = (
            f'{{"n": [1, 2], "data": {text},\n"more": [{{"a": 1}}, {{"a": 2}}]}}',
            keys | {"record_path": ["data"]},
        )
    return FORMATS["json"](format="json", **keys), text


def read(source, text):
    batches = source.read(text.encode(), Limits(max_depth=3))
    return envelope.record_paths(text), [
        (each.events, each.inputs, each.faults, each.set_aside) for each in batches
    ]


def test_items_taken_together_are_those_taken_one_by_one(monkeypatch):
    cases, found, items_together = list(map(generated, range(400))), [], jsonreader.items_together
    monkeypatch.setattr(
        jsonreader, "items_together", lambda *given: found.append(items_together(*given)) or found[-1]
    )
    together = [read(*case) for case in cases]
    assert sum(map(bool, found)) > len(cases) / 4
    for module in (jsonreader, envelope):
        monkeypatch.setattr(module, "items_together", lambda *_: None)
    monkeypatch.setattr(jsonreader, "_all_sound", lambda *_: None)
    for case, result in zip(cases, together, strict=True):
        assert result == read(*case)
