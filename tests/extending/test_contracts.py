"""The published suites, on every built-in input and output, and on plug-ins that keep or break their contracts."""

import csv
import json
import socket
import sqlite3
from contextlib import closing
from itertools import count

import pyarrow.parquet as pq
import pytest

import agent
from agent.connectors.syslog import listener as syslog
from agent.errors import Unavailable
from agent.testing import InputContract, OutputContract, inputs
from tests import services
from tests.connectors.followed import never_wait
from tests.connectors.test_elasticsearch import StandIn
from tests.extending.plugs import BOX, BOXES
from tests.services import QUICK


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def sqlite_rows(path, query="SELECT json_object('n', n, 'text', text) FROM events"):
    with closing(sqlite3.connect(path)) as database:
        return [json.loads(text) for (text,) in database.execute(query)]


def appending_to(path):
    def publish(messages):
        with path.open("ab") as file:
            file.write(b"".join(each + b"\n" for each in messages))

    return publish


FILES = {
    "out.jsonl": json_lines,
    "out.csv": csv_rows,
    "out.parquet": lambda path: pq.read_table(path).to_pylist(),
    "out.sqlite": sqlite_rows,
}


@pytest.fixture
def prompt(monkeypatch):
    """For inputs with no broker between, which give any double at their next look."""
    never_wait(monkeypatch)
    monkeypatch.setattr(inputs, "_QUIET_SECONDS", 0.2)
    for name in ("_QUIET_SECONDS", "IDLE_SECONDS"):
        monkeypatch.setattr(syslog, name, 0.05)


class TestFiles(OutputContract):
    @pytest.fixture(params=FILES)
    def url(self, request, tmp_path):
        return tmp_path / request.param

    @pytest.fixture
    def stored(self, url):
        return lambda: FILES[url.name](url)


class TestPostgresql(OutputContract):
    @pytest.fixture
    def url(self, database):
        return f"{database.url}?table=events"

    @pytest.fixture
    def stored(self, database):
        return lambda: database.values("SELECT to_json(events) FROM events")


class TestHttp(OutputContract):
    @pytest.fixture
    def url(self, listener):
        return listener.url

    @pytest.fixture
    def stored(self, listener):
        return lambda: listener.events


class TestElasticsearch(OutputContract):
    @pytest.fixture
    def index(self, listener):
        return StandIn(listener)

    @pytest.fixture
    def url(self, index):
        return index.url

    @pytest.fixture
    def stored(self, index):
        return lambda: index.documents().values()


class TestKafka(InputContract, OutputContract):
    @pytest.fixture
    def url(self, kafka, request):
        kafka.create("events")
        is_an_input = hasattr(InputContract, request.function.__name__)
        return f"{kafka.url}/events" + f"?{QUICK}" * is_an_input

    @pytest.fixture
    def publish(self, kafka):
        return lambda messages: kafka.publish("events", messages)

    @pytest.fixture
    def stored(self, kafka):
        return lambda: [json.loads(each.value()) for each in kafka.messages("events")]


class TestMqtt(InputContract, OutputContract):
    has_positions = False

    @pytest.fixture
    def broker(self, mosquitto):
        return mosquitto("max_queued_messages 10000")

    @pytest.fixture
    def url(self, broker):
        return f"{broker.url}/events"

    @pytest.fixture
    def publish(self, broker):
        return lambda messages: broker.publish("events", messages)

    @pytest.fixture
    def stored(self, broker):
        with broker.listening("events") as payloads:
            yield lambda: list(map(json.loads, payloads[:]))


@pytest.mark.usefixtures("prompt")
class TestSyslog(InputContract):
    @pytest.fixture
    def port(self):
        return services.free_port()

    @pytest.fixture
    def url(self, port):
        return f"syslog://127.0.0.1:{port}"

    @pytest.fixture
    def publish(self, port):
        def send(messages):
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(b"".join(each + b"\n" for each in messages))

        return send


@pytest.mark.usefixtures("prompt")
class TestFollowedFile(InputContract):
    @pytest.fixture
    def url(self, tmp_path):
        (path := tmp_path / "in.jsonl").touch()
        return path

    @pytest.fixture
    def publish(self, url):
        return appending_to(url)


@pytest.mark.usefixtures("prompt")
class TestFollowedFolder(InputContract):
    @pytest.fixture
    def url(self, tmp_path):
        (path := tmp_path / "in").mkdir()
        return path

    @pytest.fixture
    def publish(self, url):
        names = count()
        return lambda messages: appending_to(url / f"{next(names)}.jsonl")(messages)


@pytest.mark.usefixtures("prompt")
class TestAUsers(InputContract, OutputContract):
    @pytest.fixture
    def url(self, load, tmp_path):
        self.path = load(**BOXES).path.entries
        return f"lines://{tmp_path}/a.box"

    @pytest.fixture
    def publish(self, tmp_path):
        return appending_to(tmp_path / "a.box")

    @pytest.fixture
    def stored(self, tmp_path):
        return lambda: json_lines(tmp_path / "a.box")


@pytest.mark.usefixtures("prompt")
class TestAUsersQueue(InputContract):
    has_positions = False

    @pytest.fixture
    def url(self, load, tmp_path):
        self.path = load(**BOXES).path.entries
        return f"queue://{tmp_path}"

    @pytest.fixture
    def publish(self, tmp_path):
        numbers = count()
        return lambda messages: [
            (tmp_path / f"{next(numbers):04}.msg").write_bytes(each) for each in messages
        ]


class TestAUsersThatRemembers(OutputContract):
    @pytest.fixture
    def url(self, load, tmp_path):
        self.path = load(**BOXES).path.entries
        return f"rows://{tmp_path}/a.db"

    @pytest.fixture
    def stored(self, tmp_path):
        return lambda: sqlite_rows(tmp_path / "a.db", "SELECT event FROM events")


@pytest.mark.parametrize(
    ("scheme", "right", "wrong", "check", "said"),
    [
        (
            "lines",
            'self.file.open("a")',
            'self.file.open("w")',
            "test_a_restart_adds_to_what_is_there",
            "are lost",
        ),
        (
            "lines",
            "as_json(event) +",
            "as_json(event).lower() +",
            "test_events_arrive_as_they_are",
            "have changed",
        ),
        (
            "lines",
            "for event in events)\n        events",
            "for event in events[:999])\n        events",
            "test_many_batches_arrive_once",
            "are lost",
        ),
        (
            "rows",
            ".fetchone()[0]",
            ".fetchone()[0] and 0",
            "test_a_kill_just_after_a_commit_loses_nothing",
            "twice",
        ),
        ("rows", "sender = ?", "? NOTNULL", "test_two_feeds_share_it", "only that sender's batches"),
        (
            "lines",
            "(position or 0)]",
            "(position or 0) + 1]",
            "test_messages_come_once_and_as_they_are",
            "are lost",
        ),
        (
            "lines",
            "[:-1]\n",
            '[:-1]\n        self.file.write_text("")\n',
            "test_what_was_read_and_not_delivered_comes_again",
            "are lost",
        ),
        (
            "lines",
            "(position or 0)]",
            "getattr(self, 'n', 0) and not setattr(self, 'n', number)]",
            "test_a_restart_goes_on_from_where_it_was",
            "twice|again and again",
        ),
    ],
)
def test_a_broken_connector_fails_the_suite(scheme, right, wrong, check, said, plugins, tmp_path):
    assert BOX.count(right) == 1
    file, is_of_inputs = tmp_path / "a.box", hasattr(InputContract, check)
    suite = InputContract() if is_of_inputs else OutputContract()
    suite.path, suite.patience = (
        [plugins(**BOXES | {"box": BOX.replace(right, wrong)})],
        1.5 if is_of_inputs else 0,
    )

    def stored():
        return json_lines(file) if scheme == "lines" else sqlite_rows(file, "SELECT event FROM events")

    with agent.load_registry(suite.path), pytest.raises((AssertionError, Unavailable), match=said):
        getattr(suite, check)(
            f"{scheme}://{file}", *([appending_to(file), tmp_path] if is_of_inputs else [stored])
        )
