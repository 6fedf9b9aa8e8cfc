import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agent
from agent.errors import PipelineError, PluginError
from agent.formats.known import formats_in
from agent.limits import Limits
from agent.scrutinizer.formatexamples import check_format_examples
from tests.extending.plugs import ARROWS, statement
from tests.helpers import EXAMPLES, ROOT, enrich, scrutinize, through
from tests.running import command, eventually, lines_in

EXTRA = ROOT / "extra_plugins"
FRAMED = {"header_start": "H", "record_start": "a", "record_end": "z", "footer_start": "F"}
MT940 = {"source": {"format": "mt940"}}
TWO_ACCOUNTS = statement("007", ("D12,75NTRF1", "Rent\r\nMarch"), ("C5,NMSCa//b", "Fee")) + statement(
    "DE02", ("RC1,250NTRF2", "Back"), ("0102RDR3,NTRF3", "Again")
)


@pytest.fixture
def extra():
    with agent.load_registry(EXTRA) as registry:
        yield registry


@pytest.fixture
def records(load):
    """A registry with the format `f`, whose events list the lines of the record and of its header."""

    def loaded(**attributes):
        lines = [f"    {name} = {value!r}" for name, value in ({"signature": "."} | attributes).items()]
        body = [
            "from agent.sdk import RecordFormat",
            "class F(RecordFormat):",
            "    name, title = 'f', 'An F'",
            *lines,
            "    def read_header(self, lines): return None if 'bad' in lines[0] else {'h': lines}",
            "    def read(self, lines, header): return header | {'r': lines}",
        ]
        return load(formats="eff.F", eff="\n".join(body))

    return loaded


def test_mt940_gives_signed_transactions_with_their_accounts(extra):
    report, result = through(TWO_ACCOUNTS, registry=extra)
    assert report["known"] and report["source"]["format"] == "mt940" and report["questions"] == []
    assert [(each["account"], each["amount"], each["description"]) for each in result["events"]] == [
        ("007", -12.75, "Rent\nMarch"),
        ("007", 5, "Fee"),
        ("DE02", -1.25, "Back"),
        ("DE02", 3, "Again"),
    ]
    assert {each["name"]: each["type"] for each in report["columns"]}["value_date"] == "date"
    assert [(each["line"], each["why"]) for each in result["set_aside"]] == [(10, "footer"), (20, "footer")]
    assert not scrutinize(TWO_ACCOUNTS)["known"]


@pytest.mark.parametrize(
    "start", ["{1:F01BANKDEFF}{2:O940}{4:\r\n", "ABNANL2A\r\n940\r\nABNANL2A\r\n", "\ufeff\r\n"]
)
def test_what_stands_before_the_first_header_is_a_title(extra, start):
    assert through(start + TWO_ACCOUNTS, registry=extra)[1]["counts"]["emitted"] == 4


def test_a_record_never_gets_the_account_of_an_earlier_statement(extra):
    result = enrich(MT940, TWO_ACCOUNTS.replace("-\r\n:20:", "-\r\n:2O:"), extra)
    assert {each["account"] for each in result["events"]} == {"007"}
    assert [each["message"] for each in result["errors"]] == ["the record stands under no header"] * 2


def test_a_file_of_another_format_fails(extra):
    assert enrich(MT940, "a,b\n1,2\n", extra)["counts"] == {
        "received": 1,
        "emitted": 0,
        "failed": 1,
        "dropped": 0,
    }


def test_other_files_are_read_as_before(extra):
    for file in EXAMPLES.glob("*.*"):
        assert (
            scrutinize(file.read_bytes(), registry=extra)["source"] == scrutinize(file.read_bytes())["source"]
        )


def test_any_cut_of_the_bytes_gives_the_same_records(extra):
    source, data = formats_in(extra)["mt940"](format="mt940"), ("junk\r\n:61:x\r\n" + TWO_ACCOUNTS).encode()

    def read(*cuts):
        reader, batches = source.reader(Limits()), []
        for start, end in pairwise([0, *sorted(cuts), len(data)]):
            batches += [*reader.feed(data[start:end]), reader.flush()]
        batches += reader.feed(b"", final=True)
        places = [(each, place) for each in batches for place in range(len(each.inputs))]
        kept = [(each.inputs[at], each.header_of(at) or "", each.line_of(at)) for each, at in places]
        return kept, [event for each in batches for event in each.events]

    @given(st.lists(st.integers(0, len(data)), max_size=6))
    def check(cuts):
        assert read(*cuts) == read()

    check()
    assert len(read()[1]) == 4


@pytest.mark.parametrize(
    ("attributes", "text", "found", "failed"),
    [
        ({"record_start": "a"}, "a1\nb\n\nc\n\na2\n", [["a1", "b", "", "c"], ["a2"]], []),
        ({"record_start": "a"}, "x\ny\na1\n", [["a1"]], ["x\ny"]),
        (
            {"record_start": "a", "record_end": "z"},
            "a1\nz\nx\na2\na3\nz\na4",
            [["a1", "z"], ["a3", "z"]],
            ["x", "a2", "a4"],
        ),
        ({"record_end": "$"}, "\na\nb\n\n\nc", [["a", "b"], ["c"]], []),
        ({"record_end": "$", "comment": "#"}, "#\na\n# b\nc\n", [["a", "c"]], []),
        (
            {"record_start": "@", "record_lines": 2},
            "@a\n@b\n\n@c\n\n@d\n",
            [["@a", "@b"], ["@c", ""]],
            ["@d"],
        ),
        ({"record_start": "a", "line_end": "~"}, "a1~b~\na2~\n", [["a1", "b"], ["a2"]], []),
        (FRAMED, "H\na\nz\nG\na\nz\nH\na\nz", [["a", "z"]] * 2, ["G", "a\nz"]),
        (FRAMED, "H\nb\nz\na\nz", [], ["H\nb\nz", "a\nz"]),
        (FRAMED, "H\na\nz\nF\nb\nz", [["a", "z"]], ["F\nb\nz"]),
        (FRAMED, "F\nF", [], ["F", "F"]),
        ({"record_lines": 1, "header_start": "H"}, "0\nH\n1\nH bad\n2\n", [["1"]], ["0", "H bad", "2"]),
    ],
)
def test_how_records_are_cut(records, attributes, text, found, failed):
    registry = records(**attributes)
    result = enrich({"source": {"format": "f"}}, text, registry)
    assert [each["r"] for each in result["events"]] == found
    assert [each["input"] for each in result["errors"]] == failed


def test_values_are_typed_and_unpacked_like_any_others(load):
    text = "# made today\n" + "".join(
        f"n->1.20{n},5|day->2{n}.03.2025|code->{n}|url->https://a.example/x?k={n}\n" for n in range(1, 5)
    )
    report, result = through(text, registry=load(**ARROWS))
    assert report["summary"] == "Arrows in utf-8: 4 records, 4 fields."
    assert {"n": 1201.5, "day": "2025-03-21", "code": "1"}.items() <= result["events"][0].items()
    assert "a.example" in result["events"][0].values()


def test_a_format_that_loses_is_asked_about(load):
    registry = load(**ARROWS)
    report = scrutinize("a->b,n\n" + "".join(f"x,{n}\n" for n in range(9)), registry=registry)
    assert report["source"]["format"] == "delimited"
    assert {"format": "arrows"} in [choice["query"] for choice in report["questions"][0]["choices"]]


def test_an_exception_names_its_line_and_a_mask_hides_the_rest(load):
    registry, source = load(**ARROWS), {"source": {"format": "arrows"}}
    [error] = enrich(source, "a->1\nsecret\n", registry)["errors"]
    assert (
        re.fullmatch(
            r"it does not fit the format arrows: ValueError: .* \(arrows.py, line \d+\)", error["message"]
        )
        and error["line"] == 2
    )
    masked = source | {"steps": [{"mask": {"fields": ["a"]}}]}
    with pytest.raises(agent.FailedRecords, match="it raises ValueError") as raised:
        agent.read(b"a->1\nsecret\n", pipeline=masked, registry=registry)
    assert "secret" not in f"{raised.value}{raised.value.failures}"


def test_bytes_of_another_encoding_fail_their_record(load):
    result = enrich({"source": {"format": "arrows"}}, b"a->1\na->\xe4\n", load(**ARROWS))
    assert result["counts"]["emitted"] == 1 and "is not utf-8" in result["errors"][0]["message"]


def test_a_series_may_mix_it_with_another_format(load):
    registry = load(**ARROWS)
    files = {
        "a.txt": "part->bolt|n->4\npart->nut|n->5\n",
        "b.csv": "part,n\nnail,6\npin,7\n",
        "c.txt": "part->x|n->8\n",
    }
    pipeline = scrutinize(files, registry=registry)["pipeline"]
    found = [
        each["n"]
        for name, text in files.items()
        for each in enrich(pipeline, text, registry, name=name)["events"]
    ]
    assert found == [4, 5, 6, 7, 8]


def test_its_pipeline_is_refused_without_the_plug_in():
    with pytest.raises(PipelineError, match=r"no format 'mt940'.*needs its --path"):
        enrich(MT940, TWO_ACCOUNTS)


def test_failures_are_sent_again_beneath_their_headers(tmp_path):
    (tmp_path / "in.sta").write_text(TWO_ACCOUNTS)
    (tmp_path / "strict.json").write_text(
        json.dumps(MT940 | {"steps": [{"cast": {"field": "amount", "type": "integer"}}]})
    )
    (tmp_path / "mended.json").write_text(json.dumps(MT940))
    command("--path", EXTRA, "enrich", "strict.json", "in.sta", "--errors", "failed.jsonl", cwd=tmp_path)
    done = command("--path", EXTRA, "enrich", "mended.json", "failed.jsonl", cwd=tmp_path)
    again = [(each["account"], each["amount"]) for each in map(json.loads, done.stdout.splitlines())]
    assert again == [("007", -12.75), ("DE02", -1.25)]


def test_a_followed_file_through_a_kill_a_revision_and_a_replay(feeds, tmp_path):
    file, out, cut = tmp_path / "in.sta", tmp_path / "out.jsonl", TWO_ACCOUNTS.index(":86:Fee")
    file.write_bytes(TWO_ACCOUNTS[:cut].encode())
    strict = MT940 | {"steps": [{"cast": {"field": "amount", "type": "integer"}}]}
    running = feeds(strict, "--path", EXTRA, f={"from": "in.sta", "to": "out.jsonl"})
    running.wait_for(1)
    running.process.kill()
    running.process.wait()
    file.write_bytes(TWO_ACCOUNTS.encode())
    running = feeds(strict, "--path", EXTRA, f={"from": "in.sta", "to": "out.jsonl"})
    eventually(lambda: running.feed()["waiting_failures"] == 2 and len(lines_in(out)) == 2)
    running.save("p", MT940)
    assert running.post("/feeds/f/replay").status_code == 200
    found = [(each["account"], each["description"]) for each in lines_in(out)]
    assert found == [("007", "Fee"), ("DE02", "Again"), ("007", "Rent\nMarch"), ("DE02", "Back")]


def test_drift_is_seen_and_revised(plugins, tmp_path):
    (tmp_path / "a").write_text("".join(f"part->bolt|n->{n}\n" for n in range(30)))
    (tmp_path / "b").write_text("".join(f"part->bolt|n->{n}.5\n" for n in range(30)))
    path = ["--path", plugins(**ARROWS)]
    command(*path, "scrutinize", "a", "--save", "p.yaml", cwd=tmp_path)
    assert command(*path, "drift", "p.yaml", "b", "--save", "q.yaml", cwd=tmp_path).returncode == 1
    assert "30 emitted" in command(*path, "enrich", "q.yaml", "b", cwd=tmp_path).stderr


def test_the_service_lists_it_and_outlives_its_hang_and_crash(start, plugins):
    running = start("--path", plugins(**ARROWS), "--timeout", 3)
    assert running.get("/formats").json()["formats"][-1]["name"] == "arrows"
    assert '"arrows"' in running.get("/schema").text and '"arrows"' in running.get("/openapi.json").text

    def sent(line):
        return running.post("/enrich", files={"pipeline": "source: {format: arrows}", "file": line})

    for what, status in (("hang", 504), ("crash", 500)):
        reply = sent(f"do->{what}\n")
        assert reply.status_code == status and "the format arrows.Arrows" in reply.text
    assert sent("do->work\n").json()["events"] == [{"do": "work"}]


def test_it_competes_over_http(served):
    assert served.post("/scrutinize", content=TWO_ACCOUNTS).json()["source"]["format"] == "mt940"


@pytest.mark.parametrize("more", [[], ["--append"]])
def test_the_writer_lets_no_value_forge_a_record(plugins, tmp_path, more):
    (tmp_path / "p.yaml").write_text("[]")
    events = b'{"a": 1}\n{"a": "x\\nb->forged"}\n{"a": "x|b->forged"}\n{"a": 3}\n'
    done = command(
        "--path",
        plugins(**ARROWS),
        "enrich",
        "p.yaml",
        "--output",
        "out.arrows",
        *more,
        cwd=tmp_path,
        stdin=events,
    )
    assert (tmp_path / "out.arrows").read_text() == "a->1\na->3\n"
    assert done.returncode == 1 and "does not read it back as one record" in done.stderr
    assert "is not read back whole" in done.stderr


def arrows_with(wrong, in_place_of):
    assert ARROWS["arrows"].count(in_place_of) == 1
    return ARROWS | {"arrows": ARROWS["arrows"].replace(in_place_of, wrong)}


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('"n": "4"}]', '"n": "5"}]', "gave .*, not"),
        ('["part=bolt"]', '["part->bolt"]', "nothing in it fails"),
        ('"[a-z]+->"', '"[A-Z]+=>"', "does not start as its signature says"),
        ('"[a-z]+->"', '"."', "signature also fits"),
        ("{name}->{value}", "{name}->{value}!", "is read back as"),
    ],
)
def test_a_format_is_held_to_its_examples(load, right, wrong, said):
    _, problems = check_format_examples(load(**arrows_with(wrong, in_place_of=right)))
    assert re.search(f"arrows.Arrows.*{said}", "\n".join(problems))


def test_check_runs_the_examples_and_finds_a_misspelt_attribute(plugins):
    files = arrows_with('"n": "5"}]', in_place_of='"n": "4"}]')
    files["arrows"] = files["arrows"].replace("text_fields", "text_field")
    done = command("check", "--path", plugins(**files))
    assert done.returncode == 1
    assert re.search("arrows.Arrows.*gave .*, not", done.stdout)
    assert re.search("arrows.Arrows.*Did you mean text_fields", done.stdout)


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({}, "must set record_start, record_end or record_lines"),
        ({"record_start": "("}, "record_start is no regular expression"),
        ({"record_lines": 0}, "above 0"),
        ({"record_lines": 1, "signature": ""}, "must set signature"),
        ({"record_lines": 1, "name": "json"}, "a built-in format has the name json"),
        ({"record_lines": 1, "suffix": ".f"}, "suffix and write go together"),
    ],
)
def test_a_format_that_is_declared_wrongly_is_refused(records, attributes, said):
    with pytest.raises(PluginError, match=f"formats.properties, line 1: .*{said}"):
        records(**attributes)


def test_a_built_in_format_goes_with_its_line(tmp_path):
    listed = (ROOT / "formats.properties").read_text()
    (tmp_path / "formats.properties").write_text(re.sub(".*Xml\n", "", listed))
    registry, data = agent.load_registry(config=tmp_path), "<a><b><n>1</n></b><b><n>2</n></b></a>"
    assert (
        scrutinize(data)["source"]["format"]
        == "xml"
        != scrutinize(data, registry=registry)["source"]["format"]
    )
    assert registry.recognizers
    with pytest.raises(PipelineError, match="no format 'xml'"):
        enrich({"source": {"format": "xml"}}, data, registry)


def test_a_statement_that_is_cut_short_between_records_fails(extra):
    cut = statement("1", ("C5,NMSCa", "Fee"), closing=False)
    for text, emitted in ((cut, 1), (cut + TWO_ACCOUNTS, 5)):
        result = enrich(MT940, text, extra)
        assert len(result["events"]) == emitted
        assert [(each["line"], "no footer" in each["message"]) for each in result["errors"]] == [(1, True)]
    [error] = enrich(MT940, cut + ":62F:C250314USD1,00", extra)["errors"]
    assert "the footer is at fault" in error["message"]


def test_a_garbled_header_fails_only_its_own_statement(extra):
    result = enrich(MT940, TWO_ACCOUNTS.replace("007", "Mü").encode("cp1252"), extra)
    assert [each["account"] for each in result["events"]] == ["DE02"] * 2 and len(result["errors"]) == 3


def test_a_format_is_mended_and_then_removed_by_reloads(feeds, plugins, tmp_path):
    (tmp_path / "in.txt").write_text("a->1\na=2\n")
    path, ends = ["--path", plugins(**ARROWS), "--reload"], {"from": "in.txt", "to": "out.jsonl"}
    running = feeds({"source": {"format": "arrows"}}, *path, f=ends)
    eventually(lambda: running.feed()["waiting_failures"] == 1)
    plugins(arrows=ARROWS["arrows"].replace("in line.split", 'in line.replace("=", "->").split'))
    eventually(lambda: running.post("/feeds/f/replay") and len(lines_in(tmp_path / "out.jsonl")) == 2)
    plugins(formats="")
    assert "no format 'arrows'" in str(eventually(lambda: running.get("/status").json()["reload_problems"]))


def test_json_lines_are_not_added_to_a_file_of_a_format_that_is_not_loaded(plugins, tmp_path):
    line = ["enrich", "|drop('b')", "--output", "out.arrows", "--append"]
    command("--path", plugins(**ARROWS), *line, cwd=tmp_path, stdin=b'{"a": 1}')
    assert "another format than JSON lines" in command(*line, cwd=tmp_path, stdin=b'{"a": 2}').stderr
    assert (tmp_path / "out.arrows").read_text() == "a->1\n"


@pytest.mark.parametrize("tag", [":16:", ":6l:"])
def test_a_transaction_with_a_damaged_tag_does_not_vanish_in_the_one_above(extra, tag):
    result = enrich(MT940, TWO_ACCOUNTS.replace(":61:250314C5", f"{tag}250314C5"), extra)
    assert [each["line"] for each in result["errors"]] == [5]


def test_a_missing_footer_outlasts_a_replay(feeds):
    running = feeds(MT940, "--path", EXTRA, f={"to": "out.jsonl"})
    running.post("/feeds/f", content=statement("1", ("C5,NMSCa", "Fee"), closing=False))
    running.post("/feeds/f/replay")
    assert running.feed()["waiting_failures"] == 1


@pytest.mark.parametrize("damaged", [":6l:", ";61:", "61:"])
def test_a_damaged_first_transaction_does_not_vanish_in_the_header(extra, damaged):
    result = enrich(MT940, TWO_ACCOUNTS.replace(":61:", damaged, 1), extra)
    assert "D12,75NTRF1" in result["errors"][0]["input"]
    assert [each["account"] for each in result["events"]] == ["DE02"] * 2


COUNTED = """
from agent.sdk import RecordFormat
class F(RecordFormat):
    name, title, signature = "f", "An F", "H"
    header_start, record_lines, footer_start = "H", 1, "F"
    def read(self, lines, header): return {"r": lines[0]}
    def check_footer(self, lines, header, records): return lines == [f"F{len(records)}"]
"""


def test_a_footer_check_may_answer_with_true_or_false(load):
    result = enrich({"source": {"format": "f"}}, "H\na\nF1\nH\na\nF2\n", load(formats="eff.F", eff=COUNTED))
    assert [each["input"] for each in result["errors"]] == ["F2"]


BLANKS = """
from datetime import datetime
from agent.sdk import LineFormat
class F(LineFormat):
    name, title, signature, suffix = "f", "An F", "at:", ".eff"
    def write(self, event): return " ".join(f"{key}:{value}" for key, value in event.items())
    def read(self, line):
        fields = dict(cell.split(":", 1) for cell in line.split())
        return fields | {"at": datetime.fromisoformat(fields["at"]), "n": float(fields["n"])}
"""


def test_a_blank_or_a_colon_in_a_value_forges_no_field(load, tmp_path):
    events = [{"at": "2025-03-01T10:00:00Z", "n": "-1.50", "who": who} for who in ("a.b", "a role:admin")]
    pipeline = agent.Pipeline([], load(formats="eff.F", eff=BLANKS))
    [error] = pipeline.write(events, tmp_path / "out.eff", errors="keep")["errors"]
    assert "'a role:admin' is not read back whole" in error["message"]
    assert (tmp_path / "out.eff").read_text() == "at:2025-03-01T10:00:00Z n:-1.50 who:a.b\n"
