"""A mask that goes by column, and looks only where a clue is, hides what one that looks everywhere does."""

import json
import random
from urllib.parse import quote

import pytest

from agent.pipeline.steps.masking.masker import Masker
from tests.helpers import BUILT_INS, enrich

SECRETS = {
    "email": ["desk@example.org", "Front.Desk+7@example.org", "ΟΔΟΣ@example.org"],
    "ipv4": ["192.0.2.5", "192.0.2.55", "198.51.100.200"],
    "ipv6": ["2001:db8::7", "2001:db8:0:0:1:2:3:4"],
    "mac_address": ["00:00:5e:00:53:01", "0000.5e00.5301"],
    "phone": ["(212) 555-0142", "+44 20 7946 0958", "2125550142"],
    "payment_card": ["4111 1111 1111 1111", "5555555555554444"],
    "iban": ["GB82 WEST 1234 5698 7654 32"],
    "street_address": ["12 Mill Road"],
}
AROUND = ["{}", "to {} now", "a={}&b=1", "[{}]", "/u/{}/x", "x.{}", "{}:22", '"{}",', "1+{}"]
SPELLINGS = [
    str,
    str,
    str.upper,
    quote,
    lambda text: text.replace(" ", "+"),
    lambda text: text.replace(" ", ""),
]
SHAPE = {
    **{name: {"type": "text"} for name in ("own", "raw", "note", "o.own", "o.note", "tags[*]")},
    **{"n": {"type": "integer"}, "o": {"type": "object"}, "tags": {"type": "list"}},
}


def generated(kind, chance):
    def mention(share, secret=None):
        written = chance.choice(SPELLINGS)(secret or chance.choice(SECRETS[kind]))
        return (
            chance.choice(AROUND).format(written)
            if chance.random() < share
            else chance.choice(["pump 7", "5%", None])
        )

    own = chance.choice([*SECRETS[kind] * 4, "n/a", "90210", None])
    return {
        "own": own,
        "raw": f"{mention(0.9, own)} {mention(0.1)}",
        "note": mention(0.1),
        "n": chance.choice([7, 7, 7, 90210, 2125550142]),
        "o": {"own": own, "note": mention(0.1)} | ({mention(1): 1} if chance.random() < 0.003 else {}),
        "tags": [mention(0.05)],
    }


def masked(kind):
    chance, results = random.Random(kind), []
    for _ in range(40):
        own = chance.choice(
            [{"fields": ["own", "o.own"]}, {"fields": ["o.own"]}, {"fields": ["own"], "within": ["raw"]}]
        )
        options = chance.choice(
            [own, own | {"recognizers": [kind]}, {"recognizers": [kind], "spare": ["note"]}]
        )
        options = options | {"method": chance.choice(["redact", "last"])}
        events = [generated(kind, chance) for _ in range(10)]
        alone = chance.random() < 0.5  # otherwise its value is in a second field too
        events = [event | {"o": {"own": None}} if alone else event for event in events]
        results.append(
            json.dumps(enrich({"steps": [{"mask": options}], "shape": chance.choice([SHAPE, {}])}, events))
        )
    return results


@pytest.mark.parametrize("kind", SECRETS)
def test_the_quick_ways_hide_what_the_plain_way_does(kind, monkeypatch):
    taken, by_column = [], Masker._mask_by_column
    monkeypatch.setattr(
        Masker, "_mask_by_column", lambda *given: taken.append(by_column(*given)) or taken[-1]
    )
    quick = masked(kind)
    assert sum(taken) > 15
    monkeypatch.setattr(Masker, "_mask_by_column", lambda *_: False)
    for recognizer in BUILT_INS.recognizers.values():
        monkeypatch.setattr(recognizer, "clue", "")
    assert quick == masked(kind)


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
