from decimal import Decimal

import pytest

from agent.errors import PipelineError
from agent.values.jsontext import encode
from tests.helpers import enrich, events_of, scrutinize, through
from tests.later.test_drift import report_on


def log(*messages):
    return "".join(f"2024-03-14 09:15:{at % 60:02} INFO {text}\n" for at, text in enumerate(messages))


def templates(report):
    return {each["template"]: each["count"] for each in report["templates"]}


ROLES = {"params": {"naming": "roles"}}
SOURCE = {"from": "192.0.2.1", "from_port": 53}
FLOW = SOURCE | {"to": "192.0.2.2", "to_port": 80}
VALUES = [
    (
        "link from 192.0.2.1:80 to [2001:db8::1]:443",
        {"from": "192.0.2.1", "from_port": 80, "to": "2001:db8::1", "to_port": 443},
    ),
    ("the route 10.0.0.0/24 is gone", {"route": "10.0.0.0/24"}),
    ("saw 10.1.1.1/5353.", {"saw": "10.1.1.1", "saw_port": 5353}),
    ("now at -18.5, was +3", {"at": -18.5, "numbers": ["+3"]}),
    ("at -18.5C, paid -$3.20, x->-3", {"at": "-18.5C", "paid": "-$3.20", "numbers": [-3]}),
    ("so temp:-5 min:-7", {"temp": -5, "min": -7}),
    ("lost peer:2001:db8::1 now", {"peer": "2001:db8::1"}),
    ("ring +44 20 7946 0958 now", {"ring": "+44 20 7946 0958"}),
    (r"lost C:\Program Files\a.dll again", {"lost": r"C:\Program Files\a.dll"}),
    ("the host unreachable, pool(s) full", {}),
    ("range 10-20 and x-5", {"range": "10-20", "values": ["x-5"]}),
    ("sent 1,200 rows to shelf 007", {"sent": "1,200", "shelf": "007"}),
    ("loaded version 1.10, ratio 1.10", {"version": "1.10", "ratio": Decimal("1.10")}),
    ("the id 1234567890123456789 and 1e5", {"id": "1234567890123456789", "values": ["1e5"]}),
    ("due at 09:30:05, or 2024-03-17 10:00:00", {"at": "09:30:05", "time": "2024-03-17 10:00:00"}),
    ("took 1.5s, read 5 MB", {"took": "1.5s", "took_s": 1.5, "read": "5 MB", "read_MB": 5}),
    ("took 1,5s", {"took": "1,5s"}),
    ("fetch https://example.org/a?b=1&c=2.", {"fetch": "https://example.org/a?b=1&c=2"}),
    ("cannot open /srv/a.log: no such file", {"open": "/srv/a.log", "texts": ["no such file"]}),
    (
        "mail to=<desk@example.org>, via=mx[192.0.2.3]",
        {"to_email": "desk@example.org", "via_host": "mx", "via": "192.0.2.3"},
    ),
    ("denied IN=eth0 OUT= LEN=40 LEN=20", {"IN": "eth0", "LEN": 40, "LEN_more": [20]}),
    ("ran dir=/srv ; cmd=ls all files ; n=2", {"dir": "/srv", "cmd": "ls all files", "n": 2}),
    ("can't find 'row 5' (code 7)", {"find": "row 5", "row": 5, "texts": ["code 7"], "code": 7}),
    ("closed for user kvetna by root(uid=0)", {"user": "kvetna", "by": "root", "uid": 0}),
    ("the user is logged out", {}),
    ("its state is UP, with PID 12", {"state": "UP", "pid": 12}),
    ('reply {"a": -1, "b": "x }"} sent', {"reply": '{"a": -1, "b": "x }"}'}),
    ("slow query SELECT a FROM b WHERE c = 1", {"query": "SELECT a FROM b WHERE c = 1"}),
    ("lost 3 rows\njava.io.IOException: row 9\n\tat a.B(B.java:1)", {"lost": 3}),
    ("totals are:\n  rows: 4\n  rows: 5", {"rows": 4, "rows_more": [5]}),
    ("sums are:\n  (4) x1\n  (5) x2", {"numbers": [4, 5], "values": ["x1", "x2"]}),
    ("deny udp 192.0.2.1(53) -> 192.0.2.2(80), 1 packet", FLOW | {"protocol": "udp", "packet_count": 1}),
    ("flow 192.0.2.1:53->192.0.2.2:80, 9 packets", FLOW | {"packet_count": 9}),
    ("made for a:192.0.2.1/53 to b:192.0.2.2/80", FLOW | {"from_prefix": "a", "to_prefix": "b"}),
    (
        "drop source 192.0.2.1/5353 dest 192.0.2.2/25",
        {"src": "192.0.2.1", "src_port": 5353, "dst": "192.0.2.2", "dst_port": 25},
    ),
    ("call from IPV4/UDP/192.0.2.1/53", {"from_value": "IPV4", "protocol": "UDP", **SOURCE}),
    ("(x) [client: 192.0.2.1]", {"texts": ["x", "client: 192.0.2.1"], "client": "192.0.2.1"}),
    ("hello from gate[192.0.2.1]:53", {"from_host": "gate", **SOURCE}),
    ("gone from 192.0.2.1 port 53:11: bye", {"numbers": [11], **SOURCE}),
    ("hello from ::ffff:192.0.2.1", {"from": "::ffff:192.0.2.1", "from_ipv4": "192.0.2.1"}),
    ("moved from /srv/a to 7", {"from_path": "/srv/a", "to_number": 7}),
    ("check pass; user unknown", {}),
    ("Invalid user 1234 from 192.0.2.1 port 53", {"user": "1234", **SOURCE}),
    ("kvetna : USER=root", {"user": "kvetna", "USER": "root"}),
    (
        "got 1KB sent 2 bytes received",
        {"sent": "1KB", "sent_KB": 1, "received": "2 bytes", "received_bytes": 2},
    ),
    ("sent 1 bytes received 2", {"sent": "1 bytes", "sent_bytes": 1, "received": 2}),
    ("lifetime <1 sec, spent <0.5>", {"lifetime": "<1 sec", "spent": 0.5}),
    ("we have pkg~~6.1.1.0", {"version": "6.1.1.0"}),
    ("wrote /srv/a-2024-03-14T09:15:00.tar.gz", {"wrote": "/srv/a-2024-03-14T09:15:00.tar.gz"}),
    ("(so x509=3)", {"texts": ["so x509=3"], "x509": 3}),
    ("upgraded from 6.1.1.0 to 6.2.5.0", {"versions": ["6.1.1.0", "6.2.5.0"]}),
    ("waited > 5 s", {"waited": "> 5 s"}),
    ("GET /a HTTP/1.1 404", {"method": "GET", "request_path": "/a", "http": "HTTP/1.1", "status": 404}),
    ("limit 5s exceeded", {"limit": "5s", "limit_s": 5}),
    (
        "used Mozilla/5.0 Chrome/120.0.0.0",
        {"used": "Mozilla/5.0", "values": ["Chrome"], "version": "120.0.0.0"},
    ),
    ("Source IP: 192.0.2.1, Source Port: 53", {"src": "192.0.2.1", "src_port": 53}),
    ("(TIME  LIMIT)", {"texts": ["TIME  LIMIT"], "values": ["TIME", "LIMIT"]}),
    ("TIME LIMIT from 192.0.2.1:53", {"values": ["TIME LIMIT"], **SOURCE}),
    (
        "Invalid user x from 192.0.2.9 port 1 from 192.0.2.1 port 53",
        {"user": "x", "from_more": ["192.0.2.9"], "from_port_more": [1], **SOURCE},
    ),
    ("LINK_DOWN: we lost it all", {"tag": "LINK_DOWN"}),
]


@pytest.mark.parametrize(("message", "params"), VALUES)
def test_a_message_gives_the_same_values_with_its_template_and_without(message, params):
    [event] = enrich(ROLES, [{"message": message}])["events"]
    assert encode(sorted(event["params"].items())) == encode(sorted(params.items()))
    report, result = through(log(message, message, "up", "up", "up", "up"))
    assert len(report["templates"]) > 1
    assert (result["events"][0]["message"], result["events"][0]["params"]) == (message, params)


def test_words_that_vary_are_slots_and_verbs_make_two_templates():
    parts = ["bolts", "nuts", "seals"]
    report, result = through(
        log(*(f"we {verb} the {part} today" for verb in ("packed", "shipped") for part in parts), "only once")
    )
    assert templates(report) == {"we packed the %{packed} today": 3, "we shipped the %{shipped} today": 3}
    assert result["events"][1]["params"] == {"packed": "nuts"}


def test_a_message_in_no_template_gives_its_values_and_does_not_fail():
    pipeline = scrutinize(log("opened port 22", "opened port 80"))["pipeline"]
    result = enrich(pipeline, log("opened port -", "lost peer 192.0.2.9 code=x7", "opened port 007"))
    assert [event["params"] for event in result["events"]] == [
        {},
        {"peer": "192.0.2.9", "code": "x7"},
        {"port": "007"},
    ]


def test_a_value_past_the_limit_is_not_cut():
    query = "SELECT a FROM b WHERE " + " OR ".join(f"c = {n}" for n in range(900))
    messages = [{"message": f"n=1 {query}"}, {"message": f"statement: with {query}"}]
    events = enrich(ROLES, messages)["events"]
    assert [event["params"] for event in events] == [{"n": 1}, {"statement": f"with {query}"}]


@pytest.mark.parametrize(
    ("lines", "private"),
    [
        (["Maria Lopez signed in"], ["Maria", "Lopez"]),
        (["mail desk@example.org from 192.0.2.1"], ["desk", "192.0"]),
        (["welcome back Zorba Quuxley", "kvetna logged in"], ["Zorba", "Quuxley", "kvetna"]),
        (["user=kvetna left", "Kvetna is away"], ["vetna"]),
        (["user jsterling paid", "user Zorba Quuxley paid"], ["sterling", "Zorba", "Quuxley"]),
        (["mailbox of kvetna is full", "kvetna : TTY=pts/0"], ["kvetna"]),
    ],
)
def test_a_template_holds_no_personal_value(lines, private):
    report = scrutinize(log(*[*lines, "up", "all is well"] * 3))
    written = encode([report["pipeline"], report["templates"]]).decode()
    assert len(report["templates"]) == len(lines) + 2
    assert [word for word in private if word in written] == []


@pytest.mark.parametrize(
    ("mask", "message", "params"),
    [
        ({"recognizers": ["ipv4"]}, "from 192.0.2.1:80 try 1", {"from": "***", "from_port": 80, "try": 1}),
        (
            {"recognizers": ["phone"]},
            "ring (212) 555 0142 try 3",
            {"ring": "***", "numbers": ["***"] * 2, "try": 3},
        ),
        ({"recognizers": ["payment_card"]}, "card 378282246310005 used", {"card": "***"}),
        ({"recognizers": ["full_name"]}, "sent for John Smith 42", {"***": 42}),
        ({"fields": ["params.user"]}, "user kv1 then user kv2", {"user": "***", "user_more": ["***"]}),
        ({"fields": ["params.username"]}, "username=kv1", {"user": "***"}),
        ({"fields": ["params.to"]}, "to=kv1", {"to_value": "***"}),
        ({"fields": ["params.pin"]}, "pin 4711, 4711, 5", {"pin": "***", "numbers": ["***", 5]}),
        ({"fields": ["message"]}, "a=12;cvv=987", {"***": "***", "****": "***"}),
        ({"fields": ["message"]}, "3 ulcers", {"***": "***"}),
        ({"recognizers": ["phone"]}, "ring (212)555-0142", {"ring": "***", "values": ["***"]}),
        ({"recognizers": ["full_name"]}, "to John Smith 12ms", {"***": "12ms", "****": 12}),
        ({"fields": ["message"]}, "(7) x1", {"numbers": ["***"], "values": ["***"]}),
    ],
)
def test_a_mask_reaches_params(mask, message, params):
    [event] = enrich([ROLES, {"mask": mask}], [{"message": message}])["events"]
    assert event["params"] == params


def test_a_suggested_mask_hides_the_same_field_in_another_layouts_params():
    access = '192.0.2.1 - - [14/Mar/2024:09:15:02 +0000] "GET /a HTTP/1.1" 200 610\n'
    result = through((access + log("we sent it back to client 192.0.2.77")) * 3, {"apply": "mask:ipv4"})[1]
    assert (result["errors"], result["events"][1]["params"]) == ([], {"client": "***"})
    assert b"192.0.2" not in encode(result)


def test_json_with_a_level_has_params_and_other_json_has_none():
    assert through('{"level": "info", "msg": "port 22"}\n' * 2)[1]["events"][0]["params"] == {"port": 22}
    assert "params" not in through('{"from": "desk", "message": "port 22"}\n' * 2)[1]["events"][0]


def test_text_before_pairs_keeps_its_values():
    event = through(log(*(f"chain c{n} drop: IN=eth0 SPT={n} DPT=22 TTL=6 ID=1" for n in range(4))))[1][
        "events"
    ][1]
    assert (event["SPT"], event["params"]) == (1, {"chain": "c1"})


def test_drift_reports_new_templates_and_the_revision_has_them():
    sample = log("opened port 22", "opened port 80")
    pipeline = scrutinize(sample)["pipeline"]
    assert not report_on(pipeline, sample).drifted
    later = sample + log("we lost the bolts today", "we lost the nuts today")
    report = report_on(pipeline, later)
    assert [(each.template, each.count) for each in report.templates] == [("we lost the %{lost} today", 2)]
    assert (report.drifted, report_on(report.pipeline, later).drifted) == (True, False)


@pytest.mark.parametrize(
    ("field", "message"),
    [("message", "Zorba: has a cold,1"), ("params.buyer", "sold 1 buyer=Zorba, thanks Zorba again")],
)
def test_drift_shows_no_word_that_is_masked(field, message):
    pipeline = scrutinize(log("opened port 22", "opened port 80"))["pipeline"]
    pipeline["steps"].append({"mask": {"fields": [field]}})
    report = report_on(pipeline, log(message, message))
    assert report.templates
    assert [word for word in ("Zorba", "cold") if word in report.model_dump_json()] == []


def test_an_events_own_params_are_kept_and_a_mask_reaches_ours():
    steps = [{"params": {}}, {"mask": {"fields": ["message"]}}]
    [event] = enrich(steps, [{"message": "(7)", "params": {"a": 1}}])["events"]
    assert (event["params"], event["params_2"]) == ({"a": 1}, {"number": "***"})


@pytest.mark.parametrize(
    ("template", "problem"), [("a %{x:numbr}", "Did you mean number"), ("%{x} %{x}", "names a value twice")]
)
def test_a_bad_template_is_refused(template, problem):
    with pytest.raises(PipelineError, match=problem):
        enrich({"params": {"templates": [template]}}, [])


def test_hundreds_of_query_keys_are_one_line_of_the_report():
    line = '192.0.2.1 - - [14/Mar/2024:09:15:02 +0000] "GET /a?q=x&k{0}={0} HTTP/1.1" 200 610\n'
    report, result = through("".join(map(line.format, range(300))))
    [path] = [part for part in report["columns"][0]["parts"] if part["name"] == "path"]
    query = path["parts"][-1]
    assert ([part["name"] for part in query["parts"]], query["folded"]["count"]) == (["q"], 300)
    assert len(report["suggestions"]) < 20
    assert result["events"][299]["path_query"] == {"q": "x", "k299": "299"}


@pytest.mark.parametrize(
    ("member", "message"),
    [("ip", "(203.0.113.9) and (203.0.113.10) are down"), ("path", "(/srv/203.0) and (/opt/203.0) are full")],
)
def test_a_mask_of_a_member_hides_the_list_that_stands_for_it(member, message):
    steps = [{"params": {"naming": "roles"}}, {"mask": {"fields": f"params.{member}"}}]
    [event] = enrich(steps, [{"message": message}])["events"]
    assert "203.0" not in str(event) and ["***", "***"] in event["params"].values()


def test_a_server_that_also_calls_is_not_taken_for_the_caller():
    lines = [
        f"2024-03-14 09:00:0{n} INFO {message.format(f'203.0.113.{n}')}\n"
        for n in range(1, 6)
        for message in ("connect from {}", "sent relay={}:25")
    ]
    assert events_of("".join(lines))[1]["params"] == {"relay": "203.0.113.1", "relay_port": 25}
