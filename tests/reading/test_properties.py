import csv
import io
import json
import re
from contextlib import suppress

from hypothesis import assume, given
from hypothesis import strategies as st

from agent.errors import Misfit, SourceError
from agent.formats.keys import source_of
from agent.limits import Limits
from agent.values.text.linepattern import compile_pattern
from tests.helpers import enrich, scrutinize, through

SCRAPS = [
    *",;\t|\"'\\ :=#[]{}<>()-.%/é\x00", "\n", "\n", "\n", "\r\n", "\r", "  ", "a", "name",
    "7", "1.5", "1,250", "NA", "INFO", "ERROR",
    "2024-03-17", "09:00:01", "03/04/22", "Jan  1", "k=v", '{"a": 1}',
    '"data": [', "<r>", "</r>", "<b>1</b>", "#Fields: a b",
    "Total", "<13>", "CEF:0|", "192.0.2.1", "+02:00", "CST", "1e999", "http://a.org/?b=", "true",
]  # fmt: skip
scraps = st.lists(st.sampled_from(SCRAPS), max_size=12).map("".join)
messes = st.one_of(
    st.lists(st.sampled_from(SCRAPS), max_size=60).map("".join),
    st.tuples(scraps, st.lists(scraps, min_size=1, max_size=8)).map(
        lambda pair: "\n".join(pair[0] + end for end in pair[1])
    ),
)
SOURCES = [
    {"format": "delimited"},
    {"format": "delimited", "escape": "\\", "comment": "#", "columns": ["a", "name"], "skip_rows": 1},
    {"format": "fixed", "widths": [3, 4], "aligned": True},
    {"format": "json"},
    {"format": "json", "record_path": ["data"]},
    {"format": "delimited", "totals": True, "group_field": "group"},
    {"format": "fixed", "words": 2},
    {"format": "json", "layout": "rows", "columns": ["a"]},
    {"format": "json", "layout": "keyed", "type_tags": "mongodb"},
    {"format": "keyvalue"},
    {"format": "w3c"},
    {"format": "lines", "record_start": "%{:time}"},
    {"format": "lines", "record_start": "%{:time}", "inner_lines": ["k=", "INFO"], "joins": "continuations"},
    {"format": "cri"},
]


@st.composite
def tables(draw):
    words = st.text("abcé XY,;|\t\"'\n", min_size=1, max_size=9).map(lambda text: f"w{text}z")
    kinds = [
        st.integers(0, 9999).map(str),
        *draw(st.lists(st.sampled_from([words, st.just("2024-03-17"), words]), min_size=1, max_size=4)),
    ]
    rows = draw(st.lists(st.tuples(*kinds), min_size=6, max_size=14))
    names = ["id", "name", "note", "place", "kind"][: len(kinds)]
    dialect = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "lineterminator": draw(st.sampled_from(["\n", "\r\n"])),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    if dialect["quoting"] == csv.QUOTE_ALL:
        dialect["quotechar"] = draw(st.sampled_from("\"'"))
        dialect |= draw(st.sampled_from([{}, {"doublequote": False, "escapechar": "\\"}]))
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([names, *rows])
    return out.getvalue(), [dict(zip(names, row, strict=True)) for row in rows]


@given(tables())
def test_random_tables_in_random_dialects_are_read_back(table):
    text, records = table
    assert enrich({"source": scrutinize(text)["source"]}, text)["events"] == records


def refusal_of(data, query=None):
    """Why the data is refused; or None, once every record has been seen to come out or fail."""
    try:
        report, result = through(data, query)
    except SourceError as refusal:
        return str(refusal)
    counts = result["counts"]
    assert counts == report["proof"]["counts"]
    assert report["records"] == counts["received"] == len(result["events"]) + len(result["errors"])
    return None


@given(messes, st.sampled_from([None, "delimited", "fixed", "json", "xml", "keyvalue", "w3c", "lines"]))
def test_any_text_is_accounted_for_unless_it_cannot_be_of_its_format(text, form):
    refusal = refusal_of(text, {"encoding": "utf-8"} | ({"format": form} if form else {}))
    fair = {
        "empty body": not text.strip(),
        "utf-16": "\0" in text,
        "No fixed columns": form == "fixed",
        "No element": form == "xml" or (form is None and text.lstrip().startswith("<")),
    }
    assert refusal is None or any(cause in refusal and applies for cause, applies in fair.items())


@given(st.binary(max_size=200))
def test_any_bytes_in_a_table_cost_at_most_their_own_records(data):
    table = b"id,part\n" + b"1,bolt\n" * 8 + data
    assert refusal_of(table, {"encoding": "utf-8", "delimiter": ",", "columns": "id,part"}) is None


@given(
    st.binary(max_size=200),
    st.sampled_from([(b"\x1f\x8b", "gzip"), (b"PK\x03\x04", "workbook"), (b"Obj\x01", "Avro")]),
)
def test_any_bytes_after_a_signature_are_refused_by_name(data, kind):
    signature, name = kind
    assert name in refusal_of(signature + b"\0" + data)


@given(st.binary(max_size=200), st.sampled_from([b"", b"\xff\xfe", b"a,b\n"]))
def test_any_other_bytes_are_accounted_for_unless_they_are_not_text(data, start):
    refusal = refusal_of(start + data)
    assert refusal is None or re.search("binary data|empty body|encoding|No element|damaged", refusal)
    assert refusal is None or not re.fullmatch(rb"[\w,\n]*\w", start + data)


def read(pieces, source):
    reader = source_of(source, None).reader(Limits())
    batches = [batch for piece in pieces for batch in reader.feed(piece)] + list(reader.feed(b"", final=True))
    return [
        [item for batch in batches for item in getattr(batch, name)]
        for name in ("inputs", "events", "set_aside")
    ]


@given(messes, st.sampled_from(SOURCES), st.integers(1, 9), st.booleans())
def test_records_do_not_depend_on_how_the_bytes_were_cut(text, source, size, long):
    assume("\x00" not in text)
    data = ("a,name\n1,x\n" * 110 * long + text).encode()
    assert read([data[at : at + size] for at in range(0, len(data), size)], source) == read([data], source)


@given(
    messes,
    st.sampled_from(
        [source for source in SOURCES if source["format"] in ("delimited", "lines", "keyvalue", "w3c")]
    ),
)
def test_no_line_vanishes(text, source):
    marked = text.replace("\x00", "").replace("7", "MARK")
    inputs, _, set_aside = read(
        [f"a,name\n{marked}".encode()], {key: value for key, value in source.items() if key != "skip_rows"}
    )
    assume("#Fields" not in marked)
    assert json.dumps([inputs, set_aside]).count("MARK") == marked.count("MARK")


@given(
    st.lists(
        st.sampled_from(
            ["%{a}", "%{b:time}", "%{:int}", "%{c:name}", "%{d}", "%(", "%)", "%{", "%%", *' []("\\:%']
        ),
        max_size=8,
    ),
    scraps,
)
def test_any_pattern_compiles_or_says_why(tokens, line):
    with suppress(Misfit):
        parts = compile_pattern("".join(tokens)).read(line)
        assert all(part in line for part in (parts or {}).values() if part)
