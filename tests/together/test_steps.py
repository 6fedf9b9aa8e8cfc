"""A step that takes a whole column at once makes of it what it makes of each value."""

import random
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from agent.formats import Records
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.batch import Batch
from agent.pipeline.running.result import result_pieces
from agent.plugins import load_registry
from agent.tokenizers import UrlDecoder
from agent.values.columns import Columns


def number(decimal="."):
    return lambda chance: f"{chance.uniform(-999, 999):.{chance.choice([0, 2, 2, 9])}f}".replace(".", decimal)


def moment(form):
    return lambda chance: f"{datetime(2023, 1, 1) + timedelta(seconds=chance.uniform(0, 5e7)):{form}}"


def one_of(*texts):
    return lambda chance: chance.choice(texts)


def position(chance):
    return f"{chance.uniform(-91, 91):.4f},{chance.uniform(-90, 90):.2f}"


def access_line(end):
    return one_of(
        *(
            f'192.0.2.5 - {user} [{moment}] "GET /a?b=1 HTTP/1.1" 200 {size}{end}'
            for user in ("-", "desk", '""')
            for size in ("512", "-")
            for moment in ["19/Sep/2023:10:00:01 +0200"] * 9 + ["20/Sep/2023:00:00:02 -0100"]
        )
    )


def syslog_line(*priorities):
    ends = ("gate1 cron[812]: done ", "gate1 gate1 sshd[9]: closed", "gate1", "kernel: up\r")
    return one_of(*(f"{priority}Jan  1 00:00:03 {end}" for priority in priorities for end in ends))


def grok(patterns, **options):
    return {"parse": {"field": "a", "grok": patterns, **options}}


def tokenized(name, **options):
    return {"tokenizer enricher": {"tokenizers": {"a": f"agent.tokenizers.{name}"}, **options}}


def timestamp(form, **options):
    return {"timestamp": {"field": "a", "format": form, **options}}


def cast(kind, **options):
    return {"cast": {"field": "a", "type": kind, **options}}


URLS = one_of(
    "/a/b", "//a", "/?q=1&q=2&&r", "https://example.org", "http://example.org/a?x=%20+y", "www.a.org/#b", "-"
)
CASES = [
    (cast("integer"), lambda chance: str(chance.randrange(-99, 10 ** chance.randint(1, 14)))),
    (cast("integer", nulls=["-9", "NA"]), one_of("1", "-9", "NA", "2.0")),
    (cast("decimal"), number()),
    (cast("decimal", decimal=",", group="."), number(",")),
    (cast("decimal", unit="%"), one_of("0", "5%")),
    (cast("boolean"), one_of("yes", "No", "1")),
    *(
        (timestamp(form), moment(form))
        for form in (
            "%Y-%m-%dT%H:%M:%S",
            "%d/%m/%Y %H:%M",
            "%m/%d/%Y",
            "%H:%M:%S",
            "%Y%m%d%H%M%S",
            "%d.%m.%Y 00:00",
        )
    ),
    (timestamp("%Y-%m-%d %H:%M:%S%z"), moment("%Y-%m-%d %H:%M:%S,%f+0200")),
    (timestamp("%H:%M:%S:%f"), moment("%H:%M:%S:%d")),
    (timestamp("%Y-%m-%d %H:%M %z"), moment("%Y-%m-%d %H:%M Europe/Paris")),
    (timestamp("%Y-%m-%d %H:%M", zone="Europe/Paris"), moment("%Y-%m-%d %H:%M")),
    (timestamp("%Y-%m-%d", nulls=["1900-01-01"]), one_of("2024-02-29", "1900-01-01")),
    (
        timestamp("%Y-%m-%d %H:%M:%S"),
        one_of("2024-02-29 23:59:59", "2000-12-31 20:00:00", "0001-04-30 00:00:50"),
    ),
    (tokenized("LatitudeLongitudeDecoder"), position),
    (tokenized("LatitudeFirstDecoder"), position),
    (tokenized("AccessLogDecoder"), access_line("")),
    (tokenized("AccessLogDecoder"), access_line(' "-" "curl/8 (x)"')),
    (tokenized("UrlDecoder", prefix="a_"), URLS),
    (tokenized("Syslog3164Decoder"), syslog_line("")),
    (tokenized("Syslog3164Decoder"), syslog_line("<34>", "<191>")),
    (grok("%{COMMONAPACHELOG}"), lambda chance: access_line("")(chance).replace('""', "-")),
    (
        grok(["^(?:%{INT:status:int})?;(x|y)%{NOTSPACE:word}?$", "%{WORD:other}"], prefix="a_"),
        one_of("7;xb", ";yc", "8;x"),
    ),
    (grok("%{NUMBER:status:int} %{GREEDYDATA:rest}"), one_of(*["12 ok"] * 30, "1.5 no")),
]


def damaged(text, chance):
    place, sign = chance.randrange(len(text) + 1), chance.choice([*"0123469" * 2, *' -.,e"\\\n\r\t:/#é٣', ""])
    return chance.choice(
        [text[:place] + sign + text[place + chance.randint(0, 1) :]] * 9 + [sign + text, "", None, 7]
    )


def batches(make):
    chance = random.Random(1)
    for _ in range(150):
        values = [make(chance) for _ in range(10)]
        if chance.random() < 0.8:
            place = chance.choice([0, 5, 9])
            values[place] = damaged(values[place], chance)
        other = chance.choice(["b"] * 9 + ["status", "latitude", "a_path", 'say "b"'])
        columns = Columns({"a": values, other: [1] * len(values)})
        yield Records(0, values, chance.choice([columns, list(columns)]))


def results(step, make):
    with load_registry() as registry:
        pipeline = Pipeline([step], Environment(registry, Limits()))
        runs = ((Run(pipeline, None), records) for records in batches(make))
        return [b"".join(result_pieces(run.over([records]), run.tally, Limits())) for run, records in runs]


@pytest.mark.parametrize(("step", "make"), CASES)
def test_a_column_becomes_what_its_values_do(step, make, monkeypatch):
    taken = []

    def noting(method):
        return lambda *given: taken.append(method(*given)) or taken[-1]

    for name in ("convert_together", "unpack_together"):
        monkeypatch.setattr(Batch, name, noting(getattr(Batch, name)))
    together = results(step, make)
    assert sum(taken) > 10
    for name in ("convert_together", "unpack_together"):
        monkeypatch.setattr(Batch, name, lambda *_: False)
    assert together == results(step, make)


def test_a_plain_url_has_the_parts_that_the_library_finds():
    chance, decode = random.Random(2), UrlDecoder().decode
    for _ in range(3000):
        start = chance.choice(["/", "https://a.org", "http://a"])
        text = start + "".join(chance.choices("/?&=aB.;@\\#+ ", k=chance.randrange(8))).strip()
        url, found = urlsplit("//" * (start == "/") + text), decode(text)
        query = [
            (key, item)
            for key, items in found.get("query", {}).items()
            for item in ([items] if isinstance(items, str) else items)
        ]
        assert (found.get("host"), found.get("path", ""), found.get("fragment", "")) == (
            url.hostname,
            url.path,
            url.fragment,
        )
        assert sorted(query) == sorted(parse_qsl(url.query, keep_blank_values=True))


def test_no_tokenizer_inherits_a_way_for_columns_that_gives_other_fields():
    with load_registry() as registry:
        kinds = {each.tokenizer for each in registry.recognizers.values() if each.tokenizer}
    lines = [line for kind in kinds for line in getattr(kind, "examples", ())]
    lines.append("<189>Mar  1 09:00:00 sw2 70: *Mar  1 09:00:03.120: %LINK-3-UPDOWN: port 0 is up")
    together = {(kind, line): kind().decode_together([line]) for kind in kinds for line in lines}
    taken = {key: entries for key, entries in together.items() if entries}
    assert taken
    for (kind, line), entries in taken.items():
        assert {name: values[0] for name, values in entries.items() if values} == kind().decode(line)
