import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.helpers import EXAMPLES, ROOT
from tests.running import COMMAND, command
from tests.service.plugins import DOUBLE, TICKETS

CAST = "|cast('n').type('integer')"


def lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def test_scrutinize_shows_the_flag_that_answers_each_question(tmp_path):
    (tmp_path / "a.csv").write_text("[bold]ref,due\n\x1b[2Ja,03/07/2022\nb,11/02/2022\n")
    shown = command("scrutinize", "a.csv", cwd=tmp_path).stdout
    assert "[bold]ref" in shown
    assert "\x1b" not in shown
    assert "--set order.due=dmy" in shown
    command("scrutinize", "a.csv", "--set", "order.due=dmy", "--save", "p.yaml", cwd=tmp_path)
    assert lines(command("enrich", "p.yaml", "a.csv", cwd=tmp_path).stdout)[1]["due"] == "2022-02-11"


def test_json_is_the_http_report(served):
    file = EXAMPLES / "parcels.csv"
    printed = command("--path", ROOT / "extra_plugins", "scrutinize", file, "--json").stdout
    assert json.loads(printed) == served.post("/scrutinize", content=file.read_bytes()).json()


def test_of_a_huge_file_a_sample_is_read():
    assert (
        "Only the first 1,022 bytes"
        in command("scrutinize", "-", "--sample", "1K", stdin=b"n\n" + b"1234\n" * 99_999).stdout
    )


def test_a_table_that_starts_like_a_zip_is_sampled_to_a_whole_line():
    printed = command("scrutinize", "-", "--sample", "1K", stdin=b"PK\n" + b"1234\n" * 99_999).stdout
    assert "Only the first 1,023 bytes" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_failed_records_can_be_sent_again(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("n,tag\n1,a\n2,b\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress("tag,n\nc,3\ncafé,4.5\n".encode(encoding)))
    command("scrutinize", "a.csv", "--save", "p.yaml", cwd=tmp_path)
    done = command(
        "enrich", "p.yaml", "a.csv", "b.csv.gz", "--errors", "failed", "--output", "out", cwd=tmp_path
    )
    assert (done.returncode, done.stderr) == (1, "4 received, 3 emitted, 1 failed, 0 dropped\n")
    assert [event["n"] for event in lines((tmp_path / "out").read_text())] == [1, 2, 3]
    mended = (tmp_path / "p.yaml").read_text().replace("integer", "decimal").replace("utf-8", encoding)
    (tmp_path / "p.yaml").write_text(mended)
    done = command("enrich", "p.yaml", "failed", cwd=tmp_path)
    assert (done.returncode, lines(done.stdout)) == (0, [{"tag": "café", "n": 4.5}])


def test_a_pipeline_that_masks_keeps_failed_input_off_the_terminal():
    done = command(
        "enrich",
        f"{CAST} |mask('card')",
        stdin=b"Cards of s3cret\n\nn,card\n1,s3cret\n2,s3cret\ns3cret,s3cret\n4,x\n",
    )
    assert (done.returncode, len(lines(done.stdout))) == (1, 3)
    assert "s3cret" not in done.stdout + done.stderr


def test_what_a_node_prints_stays_out_of_the_output(plugins):
    done = command("enrich", "|batch(5) @double('n')", "--path", plugins(double=DOUBLE), stdin=b'{"n": 2}')
    assert (done.stdout, "a batch has come" in done.stderr) == ('{"n":2,"double":4,"of":1}\n', True)


def test_output_appears_only_when_whole_and_never_replaces_an_input(tmp_path):
    (tmp_path / "a").write_text('{"n": "1"}\n')
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b'{"n": "1"}\n' * 999)[:-9])
    (tmp_path / "link").symlink_to("a")
    assert command("enrich", CAST, "a", "cut.gz", "--output", "out", cwd=tmp_path).returncode == 2
    for option in ("--output", "--errors"):
        assert "would replace" in command("enrich", CAST, "a", option, "link", cwd=tmp_path).stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "cut.gz", "link"]
    assert (tmp_path / "a").read_text() == '{"n": "1"}\n'


@pytest.mark.parametrize(
    ("source", "pieces"),
    [
        (None, ['{"n": "1"}\n', '{"n": "2"}\n']),
        ("delimited", ["n\n1\n", "2\n"]),
        ("keyvalue", ["n=1\n", "n=2\n"]),
    ],
)
def test_it_keeps_up_with_an_input_that_never_ends(tmp_path, source, pieces):
    steps = [{"cast": {"field": "n", "type": "integer"}}]
    (tmp_path / "p.json").write_text(json.dumps({"source": source and {"format": source}, "steps": steps}))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, "enrich", tmp_path / "p.json"], text=True, bufsize=1, **pipes) as process:
        for number, piece in enumerate(pieces, start=1):
            process.stdin.write(piece)
            assert json.loads(process.stdout.readline()) == {"n": number}
    assert process.returncode == 0


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "a").write_text('{"n": "1"}\n' * 200_000)
    with subprocess.Popen(
        [COMMAND, "enrich", CAST, tmp_path / "a"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    line = [COMMAND, "enrich", "|drop('x')", EXAMPLES / "firewall.jsonl"]
    subprocess.run(
        line, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True
    )
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while data := os.read(ours, 9999):
            shown += data
    os.close(ours)
    assert b" kB" in shown


def test_check_lists_all_problems(plugins, tmp_path):
    assert command("check", "--path", ROOT / "extra_plugins", cwd=tmp_path).returncode == 0
    folder = plugins(
        tickets=TICKETS.replace("tokenizer = ", 'examples = ["DEV-1"]\n    tokenizer = '),
        recognizer="tickets.Ticket\ntickets.Gone",
    )
    (tmp_path / "pipelines").mkdir()
    (tmp_path / "pipelines/p.dfs").write_text("|cats()")
    done = command("check", cwd=tmp_path, env={"AGENT_PATH": str(folder)})
    assert done.returncode == 1
    assert all(
        text in done.stdout for text in ("no class Gone", "'DEV-1' gave False", "p.dfs: step 1", "3 problems")
    )


@pytest.mark.parametrize(
    "line",
    [
        "scrutinize absent.csv",
        "scrutinize .",
        "scrutinize - --set x",
        "enrich absent.yaml",
        "enrich |drop('a') absent",
        "enrich |drop('a') --output no/where",
        "export |drop('a')",
        "--path absent check x",
        "--max-body lots",
    ],
)
def test_mistakes_get_a_sentence(line, tmp_path):
    done = command(*line.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.strip()


def test_help_imports_nothing_heavy():
    probe = "import sys, agent.cli, faxe; print(sorted({'pydantic', 'fastapi', 'rich', 'yaml'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"
    assert command("--version").stdout.startswith("agent, version 0.")


def test_standard_error_can_be_sent_again_too():
    failed = command("enrich", CAST, stdin=b"Stock list\n\nn,tag\n1,a\n2.5,b\n3,c\n").stderr
    assert lines(command("enrich", CAST.replace("integer", "decimal"), stdin=failed.encode()).stdout) == [
        {"n": 2.5, "tag": "b"}
    ]


def test_check_runs_whole_column_examples(plugins, tmp_path):
    examples = (
        'column_examples = [ColumnExample("ref", ["OPS-1"]), ColumnExample("ref", ["OPS-2"], means=False)]'
    )
    source = TICKETS.replace("tokenizer = ", f"{examples}\n    tokenizer = ").replace(
        "import ", "import ColumnExample, "
    )
    done = command("check", "--path", plugins(tickets=source, recognizer="tickets.Ticket"), cwd=tmp_path)
    assert "tickets.Ticket: 'ref' over ['OPS-2'] means ticket, but should not" in done.stdout
    assert done.stdout.endswith(": 1 problem.\n")
