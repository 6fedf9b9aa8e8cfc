"""Files that are in none of the agent's formats."""

import pytest

from agent.errors import UnknownFormatError
from tests.helpers import enrich, scrutinize, through
from tests.running import command

STATEMENT = (
    ":20:STMT0001\n:25:10020030/1234567\n:28C:5/1\n:60F:C240301EUR250,00\n"
    ":61:2403020302D11,59NTRFNONREF\n:86:Stationery\n:62F:C240302EUR238,41\n"
)
UNKNOWN = {
    "MT940": STATEMENT,
    "HL7": "MSH|^~\\&|LAB|WARD|||202403010900||ORU^R01|1|P|2.5\nPID|1||42\nOBX|1|NM|K||4.1\nOBX|2|NM|NA||139\n",
    "settings": "name: pump\nsite: north\nlimits:\n  low: 3\n  high: 9\nalerts:\n  - mail\n  - pager\n",
    "tagged values": "[pump]\nsite = north\nlow = 3\n\n[valve]\nsite = south\nlow = 4\nhigh = 12\n",
    "running text": (
        "The pumps were checked in the spring, and most of them were found to be sound.\n"
        "Two of the older ones, which stand by the north gate, will have to be replaced.\n"
        "We expect that the work will take a week, if the parts arrive in good time.\n"
        "Until then, the night shift should look at them twice, and note what they see.\n"
    ),
    "code": 'int main(void) {\n    int a = 1, b = 2;\n    printf("%d", a + b);\n    return 0;\n}\n',
}


@pytest.mark.parametrize("why", UNKNOWN)
def test_the_report_says_why_and_its_pipeline_gives_whole_lines(why):
    report, result = through(UNKNOWN[why])
    assert (report["known"], why in report["summary"]) == (False, True)
    assert any("own-formats.md" in warning for warning in report["warnings"])
    assert result["events"] == [{"line": line} for line in UNKNOWN[why].splitlines() if line]


def test_a_table_of_sentences_is_known():
    rows = "".join(f'{n},"{line}"\n' for n, line in enumerate(UNKNOWN["running text"].splitlines()))
    assert scrutinize(f"id,remark\n{rows}")["known"]


def test_a_key_says_what_the_user_takes_it_for():
    report = scrutinize(UNKNOWN["HL7"], {"delimiter": "|"})
    assert (report["known"], report["source"]["format"]) == (True, "delimited")


def test_a_pipeline_with_no_source_refuses_it(tmp_path):
    with pytest.raises(UnknownFormatError, match="MT940"):
        enrich([], STATEMENT)
    (tmp_path / "p.yaml").write_text("steps: []")
    done = command("enrich", "p.yaml", "-", stdin=STATEMENT.encode(), cwd=tmp_path)
    assert (done.returncode, done.stdout, "{format: lines}" in done.stderr) == (2, "", True)


def test_unless_its_steps_take_lines_apart():
    result = enrich([{"parse": {"field": "line", "grok": "^:%{WORD:tag}:"}}], STATEMENT)
    assert [event["tag"] for event in result["events"]] == ["20", "25", "28C", "60F", "61", "86", "62F"]


def test_so_are_one_named_column_of_sentences_and_messages_that_start_alike():
    assert scrutinize("comment\n" + UNKNOWN["running text"])["source"]["columns"] == ["comment"]
    log = "".join(f"Could not reach the server, will try again in {n} seconds.\n" for n in range(20))
    assert scrutinize(log)["known"]
