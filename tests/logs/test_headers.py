import datetime
import itertools

import pytest

from tests.helpers import EXAMPLES, enrich, events_of, scrutinize, through

MESSAGES = [
    "Starting on port 8080",
    "connection from 192.0.2.7 closed: timeout",
    "cache refreshed, 12 kept",
    "Job [4] done",
    "retrying in 5s",
]
LEVELS = ["INFO", "WARN", "ERROR", "INFO", "DEBUG", "INFO", "INFO"]


def log(layout):
    lines = []
    for n, level, message in zip(range(30), itertools.cycle(LEVELS), itertools.cycle(MESSAGES)):
        time = datetime.datetime(2024, 3, 17, 9) + datetime.timedelta(seconds=9001 * n)
        thread, optional = ["main", "pool 2"][n % 2], ["", "ops@shop ", ""][n % 3]
        lines.append(
            layout.format(
                t=time,
                T=time,
                c=["Db", "OrderService", "Mailer"][n % 3],
                L=level,
                l=level[0],
                m=message,
                n=37 * n + 5,
                th=thread,
                opt=optional,
            )
        )
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("layout", "others"),
    [
        ("{t:%Y-%m-%d %H:%M:%S} {L:<5} [{th}] shop.Orders - {m}", ["pool 2", "shop.Orders"]),
        ("[{t:%Y-%m-%dT%H:%M:%S}][{L:<5}][{th:<10}] {m}", ["pool 2"]),
        ("{L:<5} [{th}] {t:%Y-%m-%d %H:%M:%S} Store.java:{n} - {m}", ["pool 2", "Store.java", 42]),
        ("{t:%Y-%m-%d %H:%M:%S} [{n}] {opt}{L}:  {m}", [42, "ops", "shop"]),
        ("{t:%Y-%m-%d %H:%M:%S} | {L} | shop.bill:{n} | {m}", ["shop.bill", 42]),
        ("{t:%Y-%m-%d %H:%M:%S}|{n}|net|{L}|{m}", [42, "net"]),
        ("{t:%Y-%m-%d %H:%M:%S}\t{L}\tmain.go:{n}\t{m}", ["main.go", 42]),
        ("[{t:%a %b %d %H:%M:%S %Y}] [core:{L}] [pid {n}:tid 7] {m}", ["core", 42, 7]),
        ("[{t:%Y-%m-%d %H:%M:%S}] [{th}/{L}]: {m}", ["pool 2"]),
        ("{n:4}:{t:%Y%m%d:%H%M%S} {L} {m}", [42]),
        ("{t:%y/%m/%d %H:%M:%S} {L} storage.Block: {m}", ["storage.Block"]),
        ("\x1b[32m{t:%Y-%m-%d %H:%M:%S}\x1b[0m {L} {m}", []),
        ("{t:%Y-%m-%d %H:%M:%S}, {L:<12} CBS    {m}", ["CBS"]),
    ],
)
def test_unknown_layouts(layout, others):
    events = events_of(log(layout))
    assert [event["message"] for event in events] == MESSAGES * 6
    assert (events[1]["timestamp"], events[1]["level"]) == ("2024-03-17T11:30:01", "WARN")
    assert all(value in events[1].values() for value in others)


@pytest.mark.parametrize(
    ("layout", "fields"),
    [
        ("{T} [4{n:03}] {L}: {m}", {"pid": 4042}),
        ("{T} [7] {L} shop.Orders - {m}", {"number": 7, "logger": "shop.Orders"}),
        ("{n}:M {T} {L} {m}", {"pid": 42}),
        ("{T} [{L}] {n}#7: {m}", {"pid": 42, "thread": 7}),
        ("{T} {L} {n} --- [{th}] Orders : {m}", {"pid": 42, "thread": "pool 2", "logger": "Orders"}),
        ("{T} gate1 wall[{n}] <{L}>: {m}", {"host": "gate1", "program": "wall", "pid": 42}),
        ("{T} {L} 192.0.2.1:{n} AH01071: {m}", {"ip": "192.0.2.1", "port": 42, "code": "AH01071"}),
        ("{T} {L} [Store.java:{n}] {m}", {"file": "Store.java", "line_number": 42}),
        ("{T} {L} [{th}:80:Store@{n}] {m}", {"thread": "pool 2:80", "logger": "Store", "line_number": 42}),
        ("{T} {L} [Client: 192.0.2.1] [pid: {n}|app: 7] {m}", {"Client": "192.0.2.1", "pid": 42, "app": 7}),
        ("{T} warning/Mailer: {m}", {"level": "warning", "logger": "Mailer"}),
        ("{T} {L:<5} {c:>20} {m}", {"logger": "OrderService", "message": MESSAGES[1]}),
        ("{T} {L:<8} {m}", {"message": MESSAGES[1]}),
        ("{T} System {L} {m}", {"field": "System", "level": "WARN"}),
        ("{T} System is up, {m}", {"level": None}),
        ("{T} {L} [Could not find it] at {n}", {"message": "[Could not find it] at 42"}),
        ("{L:>5}: [{T}] {m}", {"level": "WARN", "message": MESSAGES[1], "layout": None}),
        ("{T} {L} [shop.Pool] (default task-{n}) {m}", {"logger": "shop.Pool", "thread": "default task-42"}),
        ("{T} - {c} - {L} - {m}", {"logger": "OrderService"}),
        ("{T} {L} [domain] {m}", {"context": "domain"}),
        ("{T} {L} 6.1.1.0 {m}", {"field": "6.1.1.0"}),
        ("{T} DROP TCP 192.0.2.1 {n} 0 - 7", {"action": "DROP", "protocol": "TCP", "ip": "192.0.2.1"}),
        ("{T} 192.0.2.1 GET /a 443 404 {n}", {"method": "GET", "path": "/a", "number": 443, "status": 404}),
        (
            '[{T}] 192.0.2.1:5{n} "GET /a HTTP/1.1" 200 {n} "https://example.org/" "curl/8.1"',
            {"client_port": 542, "bytes": 42, "referer": "https://example.org/", "user_agent": "curl/8.1"},
        ),
    ],
)
def test_a_field_is_named_by_its_form(layout, fields):
    event = events_of(log(layout))[1]
    assert {name: event.get(name) for name in fields} == fields


def test_layouts_share_no_name_for_different_things():
    lines = "{T} {L} [{th}] [a{n}] {m}\n{t:%d/%b/%Y:%H:%M:%S} [x] {L} {m}"
    first, second = events_of(log(lines))[:2]
    assert (first["context"], second.get("context"), second["context_2"]) == ("a5", None, "x")


def test_fields_after_the_message():
    pipeline = scrutinize(log("{T} {L} | {m} | shop.Pool | {th}"))["pipeline"]
    [event] = enrich(pipeline, "2024-03-17 09:00:00 WARN | a | b | shop.Db | main\n\tat a.B.c(B.java:1)")[
        "events"
    ]
    parts = [event[name] for name in ("message", "logger", "thread", "trace")]
    assert parts == ["a | b", "shop.Db", "main", "at a.B.c(B.java:1)"]


def test_a_code_that_only_some_messages_have():
    events = events_of(log("{T} {L} [DB-0104] {m}\n{T} {L} [a] {m}\n{T} {L} {m}"))
    assert [event["code"] for event in events[:3]] == ["DB-0104", None, None]


def test_lines_with_part_of_the_header_are_marked_and_reported():
    sample = log("{T} {L} [{th}] {m}") + "2024-03-21 09:00:00 --- restart ---\n"
    assert any("layout_1_partial" in warning for warning in scrutinize(sample)["warnings"])
    assert [event["layout"] for event in events_of(sample)[-2:]] == ["layout_1", "layout_1_partial"]


def test_lines_that_only_look_like_syslog():
    events = events_of(
        log("{t:%Y-%m-%dT%H:%M:%S} {L} {m}\n" * 4 + "{t:%Y-%m-%dT%H:%M:%S} DDEBUG timer: {n} ms")
    )
    assert (events[4]["level"], events[4].get("host")) == ("DDEBUG", None)


def test_a_few_warnings_do_not_swallow_the_lines_between_them():
    sample = log("warning: peer {n} is slow\nwarning: queue {n} is long\nconnect from 192.0.2.7")
    assert [event["line"] for event in events_of(sample)] == sample.splitlines()


def test_output_that_a_message_announces_belongs_to_it():
    sample = log("{T} {L} {m}") + "2024-03-21 09:00:00 INFO it said:\nINFO: fine\nall is well\nand stays so\n"
    assert events_of(sample, {"joins": "text"})[-1]["message"].startswith("it said:\nINFO: fine")


def test_a_time_in_a_files_name_is_not_the_records():
    event = events_of(log("saved db-{t:%Y-%m-%d_%H-%M-%S}.tar in {n} ms"))[0]
    assert "timestamp" not in event


def test_pairs_after_positional_values_may_come_in_any_order():
    start = "[{T}] 192.0.2.1 200 {n} 0.5 GET /a "
    events = events_of(log(f"{start}rt=1 up=2\n{start}up=3 rt=4"))
    assert [(event["rt"], event["up"]) for event in events[:2]] == [(1, 2), (4, 3)]


def test_a_level_of_one_letter():
    event = events_of(log("{l}{t:%m%d %H:%M:%S}.000123 {n:7} main.go:12] {m}"), {"year.timestamp": 2024})[1]
    assert (event["level"], event["timestamp"], event["message"]) == (
        "W",
        "2024-03-17T11:30:01.000123",
        MESSAGES[1],
    )


@pytest.mark.parametrize(
    "layout", ["{L}:shop.db:{m}", "{L:<5} loader: {m}", "[{n:6}.25] usb: {m}", "{m} at {t:%Y-%m-%d %H:%M:%S}"]
)
def test_a_log_with_no_time_at_its_start(layout):
    assert events_of(log(layout))[2]["message"].startswith(MESSAGES[2])


def test_padding_that_the_sample_happens_to_share_is_not_required():
    pipeline = scrutinize("[2024-03-17 09:00:00][INFO ] up now\n[2024-03-17 09:00:05][INFO ] still up\n")[
        "pipeline"
    ]
    assert enrich(pipeline, "[2024-03-17 09:00:09][ERROR] down")["events"][0]["level"] == "ERROR"


def test_the_example_with_stack_traces():
    events = events_of((EXAMPLES / "orders.log").read_bytes())
    assert len(events) == 22
    assert events[4]["level"] == "ERROR"
    assert events[4]["message"].endswith("disk full\n\tat shop.Disk.write(Disk.java:19)\n\t... 2 more")


def test_a_trace_that_a_request_cuts_goes_to_errors():
    text = (EXAMPLES / "orders.log").read_text()
    result = enrich(scrutinize(text)["pipeline"], text[text.rindex("\tat shop.Disk") :])
    assert [error["input"] for error in result["errors"]] == [
        "\tat shop.Disk.write(Disk.java:19)",
        "\t... 2 more",
    ]
    assert result["counts"]["emitted"] == 6


def test_the_nested_example_comes_out_typed():
    event = events_of((EXAMPLES / "firewall.jsonl").read_bytes())[0]
    assert (event["timestamp"], event["pid"], event["src"]) == ("2025-07-15T12:06:29Z", 410, "192.0.2.173")
    assert type(event["dpt"]) is int
    assert event["opened"] == "2025-07-15T12:05:01+00:00"


def test_depth_bounds_the_unpacking():
    event = events_of((EXAMPLES / "firewall.jsonl").read_bytes(), {"depth": 1})[0]
    assert "message" in event
    assert "src" not in event


ACCESS = (
    '192.0.2.9 - - [19/Sep/2023:10:00:04 +0200] "GET /b?q=a+b HTTP/1.1" 404 - "-" "Reader/3.0 (8\\" tablet)"'
)


def test_access_logs_and_a_line_that_does_not_fit():
    report, result = through(f"{ACCESS}\nshop.example:443 {ACCESS}\nnot a request\n{ACCESS}\n")
    first, second, _ = result["events"]
    assert (first["status"], first["bytes"], first["user_agent"]) == (404, None, 'Reader/3.0 (8" tablet)')
    assert (first["path_query"], second["virtual_host"]) == ({"q": "a b"}, "shop.example:443")
    assert [error["input"] for error in report["proof"]["errors"]] == ["not a request"]


def test_cef_inside_syslog():
    line = "<13>Aug 13 2024 09:12:16 gate CEF:0|Example|Gate|2.1|cfg\\|save|Saved|3|spt=51022 msg=mode\\=quiet set\n"
    event = events_of(line * 2)[0]
    assert all(
        value in event.values() for value in ("2024-08-13T09:12:16", "cfg|save", 51022, "mode=quiet set")
    )


def test_a_year_runs_on_over_new_year():
    text = "Dec 31 23:59:58 gate1 ntpd[344]: no step\nJan  1 00:00:03 gate1 Backup Agent[812]: done\n"
    report, result = through(text)
    assert (report["questions"][0]["column"], result["events"][1]["timestamp"]) == (
        "timestamp",
        "Jan  1 00:00:03",
    )
    report, result = through(text, {"year.timestamp": "2024"})
    assert [event["timestamp"] for event in result["events"]] == [
        "2024-12-31T23:59:58",
        "2025-01-01T00:00:03",
    ]
    assert enrich(report["pipeline"], text.splitlines()[1])["events"][0]["timestamp"] == "2025-01-01T00:00:03"


def test_a_table_with_times_and_levels_is_still_a_table():
    text = "when,level,note\n2024-03-17 09:00:00,INFO,all is well\n2024-03-17 09:00:05,WARN,disk is slow\n"
    assert list(events_of(text)[0]) == ["when", "level", "note"]


def test_a_message_of_nothing_but_pairs_keeps_its_header():
    event = events_of(log("{t:%Y-%m-%d %H:%M:%S} {L} id={n} name=x qty=3"))[1]
    assert (event["timestamp"], event["level"], event["id"]) == ("2024-03-17T11:30:01", "WARN", 42)


def test_a_record_in_another_layout_fails_and_is_not_swallowed():
    text, other = log("{t:%Y-%m-%d %H:%M:%S} {L} {m}"), "[14/May/2025:10:00:00 +0000] INFO billing: up"
    assert [error["input"] for error in enrich(scrutinize(text)["pipeline"], text + other)["errors"]] == [
        other
    ]


def test_dotnet_console_records():
    text = "".join(
        f"{level}: App.A[0]\n      it went so\n" for level in ("info", "warn", "fail", "info", "dbug")
    )
    assert [event["level"] for event in events_of(text)] == ["info", "warn", "fail", "info", "dbug"]
