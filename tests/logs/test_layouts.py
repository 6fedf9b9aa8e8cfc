import pytest

from agent.errors import Misfit, PipelineError
from agent.formats.keys import source_of
from agent.limits import Limits
from agent.tokenizers import (
    AccessLogDecoder,
    CefDecoder,
    KeyValueDecoder,
    Syslog3164Decoder,
    Syslog5424Decoder,
)
from agent.values.text.linepattern import compile_pattern
from tests.helpers import enrich, events_of, scrutinize, through
from tests.later.test_drift import report_on

ACCESS = '192.0.2.1 - - [14/Mar/2024:09:15:02 +0000] "GET /a HTTP/1.1" 200 610\n'
ERROR = "2024/03/14 09:16:16 [error] 29#29: open failed\n"


def some(fields, *names):
    return tuple(fields.get(name) for name in names)


@pytest.mark.parametrize(
    ("rest", "fields"),
    [
        (" web1 cron[7]:ran it", ("web1", None, "cron", "7", "ran it")),
        (" web1 su:session opened", ("web1", None, "su", None, "session opened")),
        ("  web1 cron[7]: ran", ("web1", None, "cron", "7", "ran")),
        (" 192.0.2.1 web1 cron[7]: ran", ("192.0.2.1", "web1", "cron", "7", "ran")),
        (" web1/relay cron: ran", ("web1/relay", None, "cron", None, "ran")),
        (" web1 Backup Agent[7]: ran", ("web1", None, "Backup Agent", "7", "ran")),
        (" web1 eth0 link: up", ("web1", None, None, None, "eth0 link: up")),
        (" web1 CEF: 0|a|b", ("web1", None, None, None, "CEF: 0|a|b")),
        (" web1 http://example.org is down", ("web1", None, None, None, "http://example.org is down")),
    ],
)
def test_bsd_syslog(rest, fields):
    decoded = Syslog3164Decoder().decode(f"<13>Feb 13 20:07:00{rest}")
    assert some(decoded, "host", "relayed_host", "program", "pid", "message") == fields


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("Feb 13 20:07:00 gw1 40412:", ("gw1", None, 40412, None)),
        ("Feb 13 20:07:00 gw1 40412: Feb 13 20:06:59.120: %LINK-3-UPDOWN:", ("gw1", None, 40412, "UPDOWN")),
        ("<187>9: gw1 RP/0/CPU0:Feb 13 20:07:00 : ifmgr[21]: %A-B-3-UPDOWN :", ("gw1", "ifmgr", 9, "UPDOWN")),
        ("Feb 13 2024 20:07:00: %FW-4-006023:", (None, None, None, "006023")),
        ("Feb 13 20:07:00 gw1 routed[7]: PEER_DOWN:", ("gw1", "routed", None, "PEER_DOWN")),
    ],
)
def test_a_counter_or_a_code_is_no_program(header, fields):
    sample = f"{header} link 1 is down\n{header} link 2 is up\n"
    event = events_of(sample)[0]
    assert some(event, "host", "program", "sequence", "code", "message") == (*fields, "link 1 is down")


@pytest.mark.parametrize(
    ("decoder", "rest"),
    [(Syslog3164Decoder, "Feb 13 20:07:00 web1 cron: a"), (Syslog5424Decoder, "1 - h p - - - a")],
)
def test_a_priority_past_191_is_none(decoder, rest):
    assert decoder().decode(f"<191>{rest}")["facility"] == 23
    with pytest.raises(Misfit):
        decoder().decode(f"<192>{rest}")


def test_a_cef_key_does_not_merge_with_a_header_field():
    fields = CefDecoder().decode("CEF:0|V|Gate|1|2|n|3|product=Filter")
    assert some(fields, "product", "extension_product") == ("Gate", "Filter")


@pytest.mark.parametrize(
    ("start", "fields"),
    [
        ("192.0.2.4 - front desk", (None, "192.0.2.4", "front desk")),
        ("shop:443 192.0.2.4 - front desk", ("shop:443", "192.0.2.4", "front desk")),
        (r"192.0.2.4 - Zo\xc3\xab", (None, "192.0.2.4", "Zoë")),
        (r"192.0.2.4 - CORP\tom", (None, "192.0.2.4", r"CORP\tom")),
        ("192.0.2.4, 192.0.2.5 - -", (None, "192.0.2.4, 192.0.2.5", None)),
    ],
)
def test_an_access_logs_client_and_user(start, fields):
    decoded = AccessLogDecoder().decode(ACCESS.replace("192.0.2.1 - -", start))
    assert some(decoded, "virtual_host", "client", "user") == fields


def test_keys_and_escapes_of_pairs():
    assert KeyValueDecoder().decode(
        r'a#b=1 c:d=2 5xx=3 e="\u00e9\ud83d\ude00 \ud83d" f=see http://a.org/b=1'
    ) == {
        "a#b": "1",
        "c:d": "2",
        "5xx": "3",
        "e": r"é😀 \ud83d",
        "f": "see http://a.org/b=1",
    }


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("%{a:name} -%{b}", "freezer -18.5"),
        ("%{a:int},%{b}", "1,200 rows"),
        ("%{a:int}:%{b}", "09:00:01 up"),
        ("%{a:word}.%{b}", "192.0.2.1 up"),
        ("%{a:word}:%{b}", "https://example.org up"),
        ('{"a": %{b}', '{"a": 1}'),
        ('"%{a:word} %{b}', '"two words" up'),
    ],
)
def test_a_pattern_that_tears_a_value_is_seen_to(pattern, line):
    assert compile_pattern(pattern).tears([line])
    assert not compile_pattern("%{all}").tears([line])


def test_a_sign_that_the_sample_lacks_is_kept_later():
    line = "2024-01-05 10:00:00 freezer1 {} INFO door closed\n"
    pipeline = scrutinize(line.format(4.5) + line.format(3.5))["pipeline"]
    assert enrich(pipeline, line.format(-18.5))["events"][0]["number"] == -18.5


@pytest.mark.parametrize("text", ["a=1, b=2,", "a=1;b=2; ", "a=1|b=2|", 'a=1|b="2"|'])
def test_a_separator_may_end_the_last_pair(text):
    assert KeyValueDecoder().decode(text) == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    "text",
    [
        "Loading the store configs\nlibstore version 0.10.4\nkey:STORES value:\n",
        "started\nrecovered [1] shelves into the store\nhealth changed from [RED], by force\nnow at 85%, and rising\n",
        "[gc][3] duration [3.8s], total [8.8h]\n[gc][4] overhead, spent [1.6s] in all\n[gc][5] failed, on node[a]\n",
    ],
)
def test_a_first_message_is_not_taken_for_a_header_unasked(text):
    report = scrutinize(text)
    offered = [choice["query"] for question in report["questions"] for choice in question["choices"]]
    assert report["source"]["format"] == "lines" or {"format": "lines"} in offered
    assert len(events_of(text, {"format": "lines"})) == text.count("\n")


def test_a_windows_path_holds_no_code():
    assert KeyValueDecoder().decode(r'a="C:\users\uface0"') == {"a": r"C:\users\uface0"}


def test_an_inner_layout_is_only_for_its_program_and_plain_text_does_not_fail():
    line = "Mar 14 09:15:01 h1 {}[7]: {}\n"
    sample = line.format("shop", "[WARN] low stock") + line.format("api", '{"message": "port 22"}')
    later = line.format("cron", "[WARN] late") + line.format("api", "starting on port 80")
    pipeline = scrutinize(sample * 3)["pipeline"]
    assert some(enrich(pipeline, sample)["events"][1], "detail", "params") == ("port 22", {"port": 22})
    events = enrich(pipeline, later)["events"]
    assert [some(event, "level", "message_layout") for event in events] == [(None, None)] * 2
    assert events[1]["params"] == {"port": 80}


def test_a_programs_own_header_is_not_taken_for_syslog():
    pipeline = scrutinize((ACCESS + "2024-03-14T09:15:01Z h1 cron[7]: ran\n") * 2)["pipeline"]
    result = enrich(pipeline, "2024-03-14T09:15:01Z ERROR disk failed\n2024-03-14T09:15:01Z h1 -- MARK --\n")
    assert (result["counts"]["failed"], result["events"][0]["message"]) == (1, "-- MARK --")


def test_a_key_called_line_or_layout_does_not_fail_its_record():
    pipeline = scrutinize((ACCESS + '{"a": 1}\n') * 2)["pipeline"]
    [event] = enrich(pipeline, '{"a": 2, "line": 7, "layout": "wide"}\n')["events"]
    assert some(event, "layout", "a", "line_2", "layout_2") == ("json", 2, 7, "wide")


def test_a_pause_does_not_part_a_containers_line():
    reader = source_of({"format": "cri"}, None).reader(Limits())
    batches = [*reader.feed(b"2024-03-14T09:15:03Z stdout P at -\n"), reader.flush()]
    batches += reader.feed(b"2024-03-14T09:15:03Z stdout F 18.5\n", final=True)
    assert [event["message"] for batch in batches for event in batch.events] == ["at -18.5"]


def test_the_end_of_a_line_that_was_given_up_fails_too():
    line = "2024-03-14T09:15:03Z {}\n"
    lines = ["stdout P at -", *["stderr F up"] * 1001, "stdout F 18.5", "stdout F next"]
    result = enrich({"source": {"format": "cri"}, "steps": []}, "".join(map(line.format, lines)))
    assert (result["counts"]["failed"], result["events"][-1]["message"], len(result["events"])) == (
        2,
        "next",
        1002,
    )


def test_times_with_a_year_are_converted_beside_those_without():
    text = (ERROR + "Mar 14 09:15:01 web1 cron[7]: ran\n") * 2
    assert [event["timestamp"] for event in events_of(text)[:2]] == ["2024-03-14T09:16:16", "Mar 14 09:15:01"]
    assert events_of(text, {"year.timestamp": 2024})[1]["timestamp"] == "2024-03-14T09:15:01"


def test_a_damaged_line_fails_and_gets_no_layout():
    report, result = through(ACCESS * 3 + ACCESS[:50] + "\n" + ERROR)
    assert [error["input"] for error in result["errors"]] == [ACCESS[:50]]
    assert report_on(report["pipeline"], ACCESS + ACCESS[:50]).edits == []


@pytest.mark.parametrize(
    ("sample", "new"), [(ACCESS, ERROR), (ERROR, ACCESS), (ACCESS + ERROR, '{"a": 1}\n')]
)
def test_drift_gives_a_layout_to_lines_that_fail(sample, new):
    pipeline = scrutinize(sample * 2)["pipeline"]
    before = enrich(pipeline, (new + sample) * 2)
    after = enrich(report_on(pipeline, (new + sample) * 2).pipeline, (new + sample) * 2)
    assert (before["counts"]["failed"], after["errors"]) == (2, [])
    assert after["events"][0]["layout"] != after["events"][1]["layout"]
    assert after["events"][1].items() >= before["events"][0].items()


def test_each_program_behind_syslog_has_its_own_layout():
    inner = {
        "web": ACCESS,
        "api": '{"ms": 12}\n',
        "shop": "[WARN] stock: shelf 4 is low\n",
        "cron": "ran job 7\n",
    }
    events = events_of("".join(f"Mar 14 09:15:01 h1 {name}[7]: {line}" for name, line in inner.items()) * 3)[
        :4
    ]
    assert [event.get("message_layout") for event in events] == ["access_log", "json", "shop", None]
    assert (events[0]["status"], events[1]["ms"], events[2]["level"]) == (200, 12, "WARN")
    assert [event.get("params") for event in events] == [None, None, {"shelf": 4}, {"job": 7}]


def test_a_part_of_a_line_whose_end_does_not_come_fails():
    whole, part = "2024-03-14T09:15:02Z stdout F up\n", "2024-03-14T09:15:03Z stdout P half of"
    result = enrich(scrutinize(whole * 2)["pipeline"], whole + "noise\n" + part)
    assert (len(result["events"]), [error["input"] for error in result["errors"]]) == (1, ["noise", part])


@pytest.mark.parametrize(
    ("layout", "problem"),
    [
        ({"name": "a"}, "either a pattern"),
        (
            {"name": "a", "tokenizer": "agent.tokenizers.JsonDecoder", "recognizer": "jsn"},
            "Did you mean json",
        ),
    ],
)
def test_a_bad_layout_is_refused(layout, problem):
    with pytest.raises(PipelineError, match=problem):
        enrich({"layouts": {"layouts": [layout]}}, [])


@pytest.mark.parametrize("header", ["", "2024-03-14 09:00:00 INFO "])
def test_words_between_pairs_are_no_part_of_a_figure(header):
    sample = "".join(
        f"{header}link=7 slot=4{n} Opened from peer=a tries=1 at=4 Main Street\n" for n in range(6)
    )
    assert some(events_of(sample)[0], "slot", "words", "at") == (40, "Opened from", "4 Main Street")


@pytest.mark.parametrize(
    "header", ["<38>Mar 14 09:15:02 web1 {}: ", "<38>1 2024-03-14T09:15:02Z web1 {} - - - "]
)
@pytest.mark.parametrize("packets", [1, 30])
def test_each_program_of_one_syslog_stream_gets_its_own_fields(header, packets):
    messages = [
        ("nginx", ACCESS.strip()),
        ("shop", '{"event": "login", "status": "failed"}'),
        ("sshd", "Failed password for ana from 192.0.2.7 port 4000 ssh2"),
        *(("kernel", f"[WALL BLOCK] IN=eth0 SRC=192.0.2.{n} PROTO=TCP DPT=23") for n in range(packets)),
    ]
    web, shop, ssh, wall, *_ = events_of("".join(f"{header.format(by)}{text}\n" for by, text in messages))
    assert some(web, "client", "method", "status", "event") == ("192.0.2.1", "GET", 200, None)
    assert some(shop, "client", "status", "event") == (None, "failed", "login")
    assert "192.0.2.7" in ssh["params"].values()
    assert some(wall["params"], "src", "DPT") == ("192.0.2.0", 23)
    assert "BLOCK" in str(wall["params"])


def test_words_that_may_end_a_value_stay_in_it():
    sample = "".join(f"level=info address={n} Main street city=Leeds\n" for n in range(1, 21))
    assert events_of(sample)[0]["address"] == "1 Main street"


def test_the_words_of_a_line_with_a_shorter_header_fill_none_of_its_columns():
    rests = ["cannot reach upstream" if n % 10 == 9 else "[main] shop.Orders - job done" for n in range(40)]
    report, result = through(
        "".join(f"2024-03-14 09:00:{n:02} INFO {rest} {n}\n" for n, rest in enumerate(rests))
    )
    assert some(result["events"][0], "logger", "message") == ("shop.Orders", "job done 0")
    assert some(result["events"][9], "logger", "message") == (None, "cannot reach upstream 9")
    assert "Only the start of the header is read in 4 lines" in report["warnings"][0]
