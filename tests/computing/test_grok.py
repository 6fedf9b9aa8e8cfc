import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import PipelineError
from agent.pipeline import Environment, Pipeline
from agent.values.grok import Grok
from agent.values.grok.compiler import built_in
from tests.helpers import BUILT_INS, enrich, events_with_state

ACCESS = '192.0.2.1 - op7 [25/Mar/2024:09:05:00 +0100] "GET /a?b=1 HTTP/1.1" 200 512 "-" "curl/8.5.0"'
SYSLOG = "Mar  5 09:05:00 gate-1 postfix/smtpd[31]: lost: a\n\tconnection"
SYSLOG_PARTS = {
    "timestamp": "Mar  5 09:05:00",
    "logsource": "gate-1",
    "program": "postfix/smtpd",
    "pid": "31",
}


def parts_of(pattern, line, **more):
    result = enrich({"parse": {"grok": pattern, **more}}, [{"line": line}])
    return (
        result["errors"][0]["message"]
        if result["errors"]
        else {k: v for k, v in result["events"][0].items() if k != "line"}
    )


@pytest.mark.parametrize(
    ("pattern", "line", "parts"),
    [
        (
            "%{COMBINEDAPACHELOG}",
            ACCESS,
            {
                "clientip": "192.0.2.1",
                "ident": "-",
                "auth": "op7",
                "timestamp": "25/Mar/2024:09:05:00 +0100",
                "verb": "GET",
                "request": "/a?b=1",
                "httpversion": "1.1",
                "response": "200",
                "bytes": "512",
                "referrer": '"-"',
                "agent": '"curl/8.5.0"',
            },
        ),
        (
            "%{COMMONAPACHELOG}",
            '::1 - - [25/Mar/2024:09:05:00 +0100] "-" 408 -',
            {
                "clientip": "::1",
                "ident": "-",
                "auth": "-",
                "timestamp": "25/Mar/2024:09:05:00 +0100",
                "rawrequest": "-",
                "response": "408",
            },
        ),
        (
            "%{IP:client} %{WORD:method} %{URIPATHPARAM:request} %{NUMBER:bytes:int} %{NUMBER:took:float}",
            "198.51.100.1 GET /index.html?a=[1] 15824 0.043",
            {
                "client": "198.51.100.1",
                "method": "GET",
                "request": "/index.html?a=[1]",
                "bytes": 15824,
                "took": 0.043,
            },
        ),
        ("%{SYSLOGLINE}", SYSLOG, SYSLOG_PARTS | {"message": "lost: a\n\tconnection"}),
        (
            r"%{SYSLOGTIMESTAMP:timestamp} %{SYSLOGHOST:logsource} "
            r"%{DATA:program}(?:\[%{POSINT:pid}\])?: %{GREEDYDATA}",
            SYSLOG,
            SYSLOG_PARTS,
        ),
        (
            "%{SYSLOGBASE}",
            "Mar  5 09:05:00 gate kernel: eth0: up",
            {"timestamp": "Mar  5 09:05:00", "logsource": "gate", "program": "kernel"},
        ),
        (
            "%{SYSLOG5424LINE}",
            '<34>1 2024-03-25T09:05:00.003Z gate su - ID47 [a@1 b="c"] failed [twice]',
            {
                "syslog5424_pri": "34",
                "syslog5424_ver": "1",
                "syslog5424_ts": "2024-03-25T09:05:00.003Z",
                "syslog5424_host": "gate",
                "syslog5424_app": "su",
                "syslog5424_msgid": "ID47",
                "syslog5424_sd": '[a@1 b="c"]',
                "syslog5424_msg": "failed [twice]",
            },
        ),
        (
            "%{HTTPD_ERRORLOG}",
            "[Mon Mar 25 09:05:00.123456 2024] [core:error] [pid 7:tid 8] "
            "[client 192.0.2.1:5000] AH00126: Invalid URI",
            {
                "timestamp": "Mon Mar 25 09:05:00.123456 2024",
                "module": "core",
                "loglevel": "error",
                "pid": "7",
                "tid": "8",
                "clientip": "192.0.2.1",
                "clientport": "5000",
                "errorcode": "AH00126",
                "message": "Invalid URI",
            },
        ),
        (
            "%{TIMESTAMP_ISO8601:at} %{LOGLEVEL:level}",
            "x 2024-03-25 09:05:59,120+01:00 Warning",
            {"at": "2024-03-25 09:05:59,120+01:00", "level": "Warning"},
        ),
        ("%{NUMBER:n:float}", "freezer -18.5", {"n": -18.5}),
        ("%{INT:n:int}", "12345678901234567890123", {"n": 12345678901234567890123}),
        (
            "%{IP:[client][ip]}:%{INT:client.port:int} (?<queue-id>[[:xdigit:]]{4})",
            "192.0.2.1:80 BEEF",
            {"client": {"ip": "192.0.2.1", "port": 80}, "queue-id": "BEEF"},
        ),
        (r"(?<mark>['|])%{WORD:w}\k<mark> 100%", "'a| |b| 100%", {"mark": "|", "w": "b"}),
        (r"id=(?<id>[\h-]+)", "id= id=0a-F3 x", {"id": "0a-F3"}),
        ("%{IP:host}|%{WORD:host}", "gate", {"host": "gate"}),
        (["^%{INT:n}$", "%{WORD:w}"], "a1", {"w": "a1"}),
        ("%{NUMBER:n:int}", "1.5", "line: '1.5' is not a whole number; capture it as :float"),
        ("%{WORD:w} %{WORD:w}", "a b", "line: the pattern captures two different values as w"),
        ("%{IPV4:ip}", "300.1.2.3456", "line: the text does not fit the pattern"),
    ],
)
def test_patterns(pattern, line, parts):
    assert parts_of(pattern, line) == parts


def test_haproxy():
    line = (
        "Mar  5 09:05:00 lb haproxy[14]: 192.0.2.1:33317 [05/Mar/2024:09:05:00.655] in static/srv1 "
        '10/0/-1/69/+109 200 2750 - - ---- 1/1/1/1/0 0/0 {shop.example} "GET /a HTTP/1.1"'
    )
    wanted = {"time_backend_connect": "-1", "captured_request_headers": "shop.example", "http_request": "/a"}
    assert parts_of("%{HAPROXYHTTP}", line).items() >= wanted.items()


def test_a_capture_replaces_the_field_that_is_parsed_and_no_other():
    step = {"parse": {"field": "message", "grok": "%{WORD:host} %{GREEDYDATA:message}"}}
    result = enrich(step, [{"message": "gate up"}, {"message": "gate up", "host": "relay"}])
    assert result["events"] == [{"message": "up", "host": "gate"}]
    assert "another value for 'host'" in result["errors"][0]["message"]


@pytest.mark.parametrize("name", built_in())
def test_each_definition_compiles_and_is_no_catch_all(name):
    takes_anything = name in ("DATA", "GREEDYDATA", "JAVALOGMESSAGE", "HTTPDREQUEST")
    assert (Grok(f"^%{{{name}}}$", {}).read("\0 [") is not None) == takes_anything


@given(st.ip_addresses(), st.integers(0, 255))
def test_an_address_is_captured_whole(address, zeros):
    if address.version == 6:
        address = ipaddress.IPv6Address(
            int(address) & sum(0xFFFF << 16 * n for n in range(8) if zeros >> n & 1)
        )
    for text in (str(address), address.exploded):
        assert parts_of("%{IP:ip}", f"from {text} port 22") == {"ip": text}


@pytest.mark.parametrize(
    ("pattern", "definitions", "reason"),
    [
        ("%{NUMBR:n}", {}, "Did you mean NUMBER"),
        ("%{INT:n:date}", {}, "int and float"),
        ("%{INT:n", {}, "is not %{NAME}"),
        ("(%{INT:n}", {}, "malformed"),
        ("(?<a>[a-z&&[^aeiou]]+)", {}, "one plain set"),
        ("%{A}", {"A": "[0-9[a-f]]"}, "one plain set"),
        ("%{A}", {"A": "a%{B}", "B": "%{A}"}, "holds itself"),
        ("%{A0}", {f"A{n}": f"%{{A{n + 1}}}" * 2 for n in range(40)} | {"A40": "a"}, "too large"),
    ],
)
def test_mistakes(pattern, definitions, reason):
    with pytest.raises(PipelineError) as refusal:
        parts_of(pattern, "", definitions=definitions)
    assert reason in str(refusal.value)


def test_a_pattern_that_backtracks_costs_its_record_alone():
    result = enrich({"parse": {"grok": r"^(?<a>(?:\w|\w\w)+)$"}}, [{"line": "a" * 80 + "!"}, {"line": "b"}])
    assert result["events"] == [{"line": "b", "a": "b"}]
    assert "took more than" in result["errors"][0]["message"]


def test_pattern_files_are_read_again_and_only_from_their_folder(tmp_path, states):
    (tmp_path / "mail").write_text("# queues\r\nQUEUE [A-F]{2}\r\n\r\nMAIL %{QUEUE:queue}-%{SIZE:size}\r\n")
    options = {"grok": "%{MAIL}", "pattern_files": "mail", "definitions": {"SIZE": r"\d+"}}
    pipeline = Pipeline({"parse": options}, Environment(BUILT_INS, lookups=tmp_path))
    assert events_with_state(pipeline, [{"line": "ABC-1"}], states)[0]["queue"] == "BC"
    (tmp_path / "mail").write_text("MAIL %{WORD:queue}-%{SIZE:size}\n")
    assert events_with_state(pipeline, [{"line": "ABC-1"}], states)[0]["queue"] == "ABC"
    with pytest.raises(PipelineError, match="no file outside"):
        enrich({"parse": options | {"pattern_files": "../mail"}}, [], lookups=tmp_path)


def test_anchors_are_those_of_a_line():
    assert parts_of("^cause: %{WORD:cause}$", "failed\ncause: disk\nretrying") == {"cause": "disk"}


def test_a_uri_gives_its_port_unless_the_pattern_has_one_of_its_own():
    assert parts_of("%{URI:url}", "http://example.org:8080/a")["port"] == "8080"
    assert parts_of("%{INT:port} %{URI:url}", "22 http://example.org:8080/a")["port"] == "22"


def test_haproxys_pattern_takes_the_closing_quote():
    line = (
        "Mar  5 09:05:00 gate haproxy[31]: 192.0.2.1:3317 [05/Mar/2024:09:05:00.655] in app/one "
        '10/0/30/69/109 200 2750 - - ---- 1/1/1/1/0 0/0 "GET /a HTTP/1.1"'
    )
    assert parts_of("%{HAPROXYHTTP}$", line)["http_version"] == "1.1"
