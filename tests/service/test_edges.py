"""Nothing is lost between a client and a worker, or between one run and the next."""

import json
import socket
from http.client import HTTPResponse

import pytest

from tests.running import command

OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
BODY = '[{"n": 1}, {"n": 2}]'
FORKS = """
import os, sys
from faxe import Faxe

class Forks(Faxe):
    stateless = True

    def handle_point(self, point):
        if "status" in point["data"]:
            if (child := os.fork()) == 0:
                sys.exit(point["data"]["status"])
            point["data"]["ended"] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.emit(point)
"""


@pytest.fixture
def connection(served):
    served.save("as-is", "|drop('none')")
    with socket.create_connection(("127.0.0.1", int(served.url.rpartition(":")[2])), timeout=20) as opened:
        yield opened


def head(framing):
    return f"POST /enrich/as-is HTTP/1.1\r\nHost: localhost\r\n{OFFER}{framing}\r\n\r\n".encode()


@pytest.mark.parametrize(
    ("framing", "body"),
    [
        (f"Content-Length: {len(BODY)}", BODY),
        ("Transfer-Encoding: chunked", f"{len(BODY):x}\r\n{BODY}\r\n0\r\n\r\n"),
    ],
)
def test_the_body_after_an_offer_to_upgrade_is_read(connection, framing, body):
    for pieces in ([head(framing) + body.encode()], [head(framing), body.encode()]):
        for piece in pieces:
            connection.sendall(piece)
        with HTTPResponse(connection) as reply:
            reply.begin()
            assert json.load(reply)["events"] == json.loads(BODY)


def test_a_body_shorter_than_its_length_never_gets_200(connection):
    connection.sendall(head("Content-Length: 99") + BODY.encode())
    connection.shutdown(socket.SHUT_WR)
    assert b" 200 " not in connection.recv(100)


def test_a_child_that_a_node_forks_never_answers(start, plugins):
    folder = plugins(forks=FORKS)
    agent = start("--workers", 1, "--path", folder)
    assert agent.enrich("@forks()", [{"status": 3}]).json()["events"] == [{"status": 3, "ended": 3}]
    assert [agent.enrich("@forks()", [{"n": n}]).json()["events"] for n in range(4)] == [
        [{"n": n}] for n in range(4)
    ]
    done = command("enrich", "@forks()", "--path", folder, stdin=b'{"status": 0}\n{"n": 1}\n')
    assert done.stdout == '{"status":0,"ended":0}\n{"n":1}\n'


def test_errors_are_added_to_those_of_earlier_runs(tmp_path):
    def run(value, errors="failed.jsonl"):
        return command(
            "enrich",
            "|cast('n').type('integer')",
            "--errors",
            errors,
            stdin=b'{"n": "%s"}' % value,
            cwd=tmp_path,
        )

    assert [run(value).returncode for value in (b"one", b"2", b"three")] == [1, 0, 1]
    assert (
        command("enrich", "|drop('x')", "failed.jsonl", cwd=tmp_path).stdout == '{"n":"one"}\n{"n":"three"}\n'
    )
    (tmp_path / "data.csv").write_text("a,b\n")
    assert (run(b"x", "data.csv").returncode, (tmp_path / "data.csv").read_text()) == (2, "a,b\n")


def test_a_record_in_the_wrong_encoding_is_not_garbled_when_it_is_sent_again(tmp_path):
    for name in ("cp1252", "cp1251"):
        (tmp_path / name).write_text(f"source: {{format: delimited, encoding: {name}}}")
    command(
        "enrich", "cp1252", "--errors", "e", stdin="id,town\n1,Новосибирск\n".encode("cp1251"), cwd=tmp_path
    )
    again = [command("enrich", name, "e", cwd=tmp_path) for name in ("cp1252", "cp1251")]
    assert [(done.returncode, done.stdout) for done in again] == [
        (1, ""),
        (0, '{"id":"1","town":"Новосибирск"}\n'),
    ]


def test_the_summary_names_a_step_that_met_no_event_in_any_file(tmp_path):
    (tmp_path / "a").write_text('{"x": 1}')
    (tmp_path / "b").write_text('{"y": 1}')
    done = command("enrich", "|drop('x') |drop('z')", "a", "b", cwd=tmp_path)
    assert done.stderr.splitlines()[:-1] == ["warning: Step 2 (drop) met no event with the field 'z'."]


def test_check_needs_a_folder_that_is_named(tmp_path):
    calls = [["check"], ["check", "--pipelines", "missing"], ["--pipelines", "missing", "check"]]
    assert [command(*call, cwd=tmp_path).returncode for call in calls] == [0, 2, 2]
