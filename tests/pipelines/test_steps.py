import json

import pytest

from agent.errors import PipelineError
from tests.helpers import EXAMPLES, enrich, events_of, scrutinize

LONGLAT = {"tokenizer enricher": {"tokenizers": {"longlat": "agent.tokenizers.LatitudeLongitudeDecoder"}}}


def one(step, event, **more):
    result = enrich(step, [event], **more)
    return result["events"][0] if result["events"] else result["errors"][0]["message"]


def test_the_tokenizer_enricher():
    events = [
        {"longlat": "151.2,-33.8"},
        {"longlat": 5},
        {},
        {"longlat": "-33.8,151.2"},
        {"longlat": "1.5,2.5", "latitude": 9},
    ]
    result = enrich(LONGLAT, events)
    assert result["events"] == [events[0] | {"longitude": 151.2, "latitude": -33.8}, events[1], events[2]]
    assert [(error["index"], error["input"]) for error in result["errors"]] == [
        (3, events[3]),
        (4, events[4]),
    ]
    assert "prefix or overwrite" in result["errors"][1]["message"]
    assert events[0] == {"longlat": "151.2,-33.8"}


def test_an_error_holds_the_record_as_it_came_not_as_earlier_steps_left_it():
    [error] = enrich("|drop('a') |cast('b').type('integer')", [{"a": 1, "b": "x"}])["errors"]
    assert (error["step"], error["input"]) == ("cast", {"a": 1, "b": "x"})


@pytest.mark.parametrize(
    ("dfs", "event", "expected"),
    [
        ("|rename('a').as('z')", {"a": 1, "b": 2}, {"z": 1, "b": 2}),
        ("|rename('a.b[1].c').as('d.e')", {"a": {"b": [0, {"c": 5}]}}, {"a": {"b": [0, {}]}, "d": {"e": 5}}),
        ("|rename('a').as('b').overwrite()", {"a": 1, "b": 2}, {"b": 1}),
        ("|drop('a.b', 'time[s]')", {"a.b": 1, "time[s]": 2, "c": 3}, {"c": 3}),
        ("""|drop('["a.b"]')""", {"a.b": 1, "a": {"b": 2}}, {"a": {"b": 2}}),
        ("|cast('a[*].n').type('decimal')", {"a": [{"n": "1.5"}, {}]}, {"a": [{"n": 1.5}, {}]}),
        ("|cast('a').type('boolean')", {"a": "1"}, {"a": True}),
        (
            "|split('a').into('x', 'y', 'z')",
            {"a": '1,"2,3"'},
            {"a": '1,"2,3"', "x": "1", "y": "2,3", "z": None},
        ),
        ("|split('a').separator('/')", {"a": "p/q"}, {"a": "p/q", "a_1": "p", "a_2": "q"}),
        (
            "|parse('a').pattern('%{x}%([%{n:int}]%): %{y}')",
            {"a": "cron: up"},
            {"a": "cron: up", "x": "cron", "n": None, "y": "up"},
        ),
        ("|parse('a').regex('(?P<n>\\d+) ms')", {"a": "took 12 ms"}, {"a": "took 12 ms", "n": "12"}),
        (
            "|timestamp('a').format('epoch_ms').as('b')",
            {"a": 1568539664041},
            {"a": 1568539664041, "b": "2019-09-15T09:27:44.041Z"},
        ),
    ],
)
def test_steps(dfs, event, expected):
    assert list(one(dfs, event).items()) == list(expected.items())


@pytest.mark.parametrize(
    ("dfs", "event", "message"),
    [
        ("|rename('a').as('b')", {"a": 1, "b": 2}, "overwrite"),
        ("|cast('a').type('integer')", {"a": 1.5}, "not a whole number"),
        ("|cast('a').type('decimal')", {"a": True}, "cannot become"),
        ("|split('a').into('x')", {"a": "1,2"}, "has 2 parts"),
        ("|filter('a').gt(5)", {"a": "7"}, "convert the field first"),
    ],
)
def test_steps_that_would_lose_something_fail(dfs, event, message):
    assert message in one(dfs, event)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ({"field": "n", "ge": 2, "lt": 3}, [1]),
        ({"field": "n", "ne": 1}, [1, 2, 3]),
        ({"field": "s", "in": ["a", "c"]}, [0]),
        ({"field": "s", "matches": "^b"}, [1]),
        ({"field": "n", "exists": False}, [3]),
        ({"any": [{"field": "n", "eq": 1}, {"not": {"field": "s", "exists": True}}]}, [0, 2, 3]),
        ({"all": [{"field": "n", "gt": 0}, {"field": "t", "gt": "2024-01-01T02:00:00Z"}]}, [2]),
    ],
)
def test_filter(condition, kept):
    events = [
        {"n": 1, "s": "a", "t": "2024-01-01T10:00:00+09:00"},
        {"n": 2.5, "s": "bc"},
        {"n": 3, "t": "2024-01-01T03:00:00Z"},
        {},
    ]
    result = enrich({"filter": condition}, events)
    assert result["events"] == [events[place] for place in kept]
    assert result["counts"]["dropped"] == 4 - len(kept)


@pytest.mark.parametrize("text", ["code;town\n7;Leeds\n", '[{"code": 7, "town": "Leeds"}]'])
def test_lookup(tmp_path, text):
    (tmp_path / "sites").write_text(text)
    step = {"lookup": {"field": "site", "file": "sites", "key": "code"}}
    assert enrich(step, [{"site": 7}, {"site": 8}], lookups=tmp_path)["events"] == [
        {"site": 7, "town": "Leeds"},
        {"site": 8},
    ]


@pytest.mark.parametrize("name", ["../secret.csv", "link.csv", "ABSOLUTE"])
def test_a_lookup_cannot_leave_its_folder(tmp_path, name):
    (tmp_path / "secret.csv").write_text("k,v\n1,2\n")
    (tmp_path / "lookups").mkdir()
    (tmp_path / "lookups/link.csv").symlink_to(tmp_path / "secret.csv")
    step = {"lookup": {"field": "k", "file": name.replace("ABSOLUTE", str(tmp_path / "secret.csv"))}}
    with pytest.raises(PipelineError, match="no file"):
        enrich(step, [], lookups=tmp_path / "lookups")


def test_a_lookup_with_two_rows_for_a_key_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("k,v\n1,2\n1,3\n")
    with pytest.raises(PipelineError, match="two different rows"):
        enrich("|lookup('k').file('a.csv')", [], lookups=tmp_path)


def test_mask_methods(monkeypatch):
    card = {"a": "4111111111111111"}
    assert one("|mask('a')", card) == {"a": "***"}
    assert one("|mask('a').method('last')", card) == {"a": "***1111"}
    assert one("|mask('a').method('last')", {"a": 1234}) == {"a": "***"}
    monkeypatch.delenv("AGENT_MASK_KEY", raising=False)
    with pytest.raises(PipelineError, match="AGENT_MASK_KEY"):
        one("|mask('a').method('hash')", card)
    monkeypatch.setenv("AGENT_MASK_KEY", "key")
    pangram = {"a": "The quick brown fox jumps over the lazy dog"}
    assert one("|mask('a').method('hash')", pangram) == {"a": "f7bc83f430538424b13298e6aa6fb143"}


def test_the_suggested_mask_hides_addresses_everywhere():
    text = (EXAMPLES / "firewall.jsonl").read_text().replace("action=", "via=[192.0.2.250]:22 action=", 1)
    events = events_of(text, {"apply": "mask:ipv4"})
    assert "192.0.2." not in json.dumps(events)
    assert "198.51.100." not in json.dumps(events)
    assert "src=*** dst=*** dpt=" in events[1]["raw"]


def test_raw_text_that_holds_the_value_escaped_is_redacted_whole():
    text = "n,link\n1,https://example.org/?to=desk%40example.org\n"
    assert "mask:email" in [each["id"] for each in scrutinize(text)["suggestions"]]
    assert "desk" not in json.dumps(events_of(text, {"apply": "mask:email"}))


@pytest.mark.parametrize(
    ("secret", "recognizer", "elsewhere", "expected"),
    [
        ("Desk@example.org", [], "wrote to desk@example.org.", "wrote to ***."),
        ("4155550110", [], "call (415) 555-0110 now", "call *** now"),
        ("4155550110", [], 4155550110, "***"),
        ("GB82 WEST 1234 5698 7654 32", [], "to GB82WEST12345698765432", "to ***"),
        ("a@example.org", [], {"a@example.org": ['"a@example.org"']}, {"***": ['"***"']}),
        ("x", "payment_card", "refund to 4111 1111 1111 1111", "refund to ***"),
        ("x", "ipv6", "via ip:2001:db8::9", "via ip:***"),
        ("x", "ipv4", "from 192.0.2.5.443", "from ***.443"),
        ("x", "email", "/?to=b1%40example.org&a=1", "/?to=***&a=1"),
        (4, [], "2024-04-04", "2024-04-04"),
        ("Mark", [], "Market day for mark", "Market day for ***"),
    ],
)
def test_a_masked_value_is_hidden_wherever_else_it_stands(secret, recognizer, elsewhere, expected):
    step = {"mask": {"fields": "a", "recognizers": recognizer}}
    assert one(step, {"a": secret, "b": elsewhere}) == {"a": "***", "b": expected}


def test_the_suggested_mask_covers_fields_that_the_sample_lacked():
    pipeline = scrutinize('{"d": "src=192.0.2.1 act=drop"}\n' * 3, {"apply": "mask:ipv4"})["pipeline"]
    event = one(pipeline, {"d": "src=192.0.2.9 act=drop orig=192.0.2.8"})
    assert (event["d"], event["orig"]) == ("src=*** act=drop orig=***", "***")


def test_a_mask_is_offered_for_addresses_that_are_only_mentioned():
    text = "Feb 22 16:45:20 gate sshd[27]: Failed password for root from 203.0.113.10 port 1786\n" * 2
    assert "203.0" not in json.dumps(events_of(text, {"apply": "mask:ipv4"}))
