"""A mask hides the personal values that were planted in a batch, and nothing else.

Each event is built twice from the same random choices: with the values, and with stars in their places.
"""

import json
import random
from urllib.parse import quote, quote_plus

import pytest

from agent.formats import Records
from agent.pipeline import Environment, Pipeline, Run
from agent.values.columns import as_columns
from tests.helpers import BUILT_INS, enrich

# Each value, with the other ways to write it that count as a copy.
VALUES = {
    "email": {"desk@example.org": [], "Front.Gate@example.org": [], "οδος@example.org": []},
    "ipv4": {"192.0.2.5": [], "192.0.2.55": [], "198.51.100.200": []},
    "ipv6": {"2001:db8::7": [], "2001:db8:0:0:1:2:3:4": []},
    "mac_address": {"00:00:5e:00:53:01": ["00-00-5e-00-53-01"], "0000.5e00.5302": ["00005e005302"]},
    "phone": {"(212) 555-0142": ["212.555.0142", "2125550142"], "+44 20 7946 0958": ["020 7946 0958"]},
    "payment_card": {
        "4111 1111 1111 1111": ["4111111111111111"],
        "5555555555554444": ["5555-5555-5555-4444"],
    },
    "iban": {"GB82 WEST 1234 5698 7654 32": ["GB82WEST12345698765432"]},
    "street_address": {"12 Mill Road": [], "7 Harbour Street": []},
    None: {"1990-03-07": ["7 March 1990", "3/7/1990"], "José Núñez": [], "90210": [], "ΟΔΟΣ": []},
}
ENCODINGS = [str, str, str, str.upper, quote, quote_plus, lambda text: quote(json.dumps(text)[1:-1])]
AROUND = ["{}", "to {} now", "a={}&b=1", "[{}]", "/u/{}/x", '"{}",', "\1{}\0"]
SHAPE = {
    **{name: {"type": "text"} for name in ("own", "line", "note", "o.note", "tags[*]")},
    **{"n": {"type": "integer"}, "o": {"type": "object"}, "tags": {"type": "list"}},
}


def planted(kind, seed, is_recognised, is_flat, show):
    """An event in which each value that is to be hidden has gone through `show`."""
    chance, values = random.Random(seed), VALUES[kind]
    own = chance.choice(list(values))

    def copy():
        return show(chance.choice(ENCODINGS)(chance.choice([own, *values[own]])))

    def stranger():
        other = chance.choice([each for each in values if each != own and each.isascii()] or [None])
        return "nobody" if other is None else show(other) if is_recognised else other

    def text():
        return chance.choice(AROUND).format(chance.choice([copy, stranger, *[lambda: "pump"] * 10])())

    number = chance.choice([7, int(own) if own.isdigit() else None])
    event = {
        "own": show(own),
        "line": f"from {chance.choice([show(own), copy()])} ; {text()}",
        "note": chance.choice([text(), text(), None]),
        "n": number if number in (7, None) else show(number),
    }
    nested = {
        "o": {"note": text()} | ({copy(): 1} if chance.random() < 0.1 else {}),
        "tags": [text(), text()],
    }
    return event if is_flat else event | nested


@pytest.mark.parametrize("is_flat", [True, False], ids=["by column", "nested"])
@pytest.mark.parametrize("kind", VALUES)
def test_what_was_planted_is_hidden_and_the_rest_stays(kind, is_flat):
    chance = random.Random(str(kind))
    for _ in range(20):
        recognizers = chance.choice([[], [kind] if kind else []])
        options = {"fields": ["own"], "within": chance.choice([[], ["line"]]), "recognizers": recognizers}
        document = {"steps": [{"mask": options}], "shape": chance.choice([SHAPE, {}])}
        seeds = [chance.random() for _ in range(20)]
        events, expected = (
            [planted(kind, seed, bool(recognizers), is_flat, show) for seed in seeds]
            for show in (lambda value: value, lambda value: "***")
        )
        records = Records(0, seeds, as_columns(events) if is_flat else events)
        [outcome] = Run(Pipeline(document, Environment(BUILT_INS)), None).over([records])
        assert outcome.events == expected, options


@pytest.mark.parametrize("kind", [kind for kind in VALUES if kind])
@pytest.mark.parametrize("around", [*AROUND, "x.{}", "{}:22", "1+{}"])
def test_a_recognizers_clue_costs_it_nothing_that_it_would_find(kind, around, monkeypatch):
    texts = [each for value, others in VALUES[kind].items() for each in (value, *others)]
    events = [{"note": around.format(encode(text))} for text in texts for encode in ENCODINGS]
    with_clues = enrich([{"mask": {"recognizers": [kind]}}], events)
    for recognizer in BUILT_INS.recognizers.values():
        monkeypatch.setattr(recognizer, "clue", "")
    assert with_clues == enrich([{"mask": {"recognizers": [kind]}}], events)


def test_many_values_are_found_as_a_few_are():
    addresses = [f"desk{number}@example.org" for number in range(3000)]
    event = {
        "to": addresses,
        "log": [f"sent to {each.upper()}" for each in addresses],
        "by": dict.fromkeys(addresses, 1),
    }
    [masked] = enrich([{"mask": {"fields": ["to[*]"]}}], [event])["events"]
    assert (set(masked["to"]), set(masked["log"])) == ({"***"}, {"sent to ***"})
    assert list(masked["by"])[:2] + list(masked["by"])[-1:] == ["***", "****", "***2999"]
