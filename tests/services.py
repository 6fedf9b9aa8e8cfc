"""Real servers on loopback, for the tests and the benchmarks."""

import ctypes
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import AbstractContextManager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import psycopg
from confluent_kafka import Consumer, Producer, TopicPartition, cimpl
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.running import eventually

PASSWORD = "s3cret/p@ss#word"


def program(name):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


@contextmanager
def serving(line, port):
    with subprocess.Popen(
        list(map(str, line)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            eventually(lambda: is_listening(port) or process.poll() is not None, 60)
            assert process.poll() is None, f"{line[0]} did not start"
            yield process
        finally:
            process.terminate()


class Postgresql(AbstractContextManager):
    """`tester` needs no password; `loader` does."""

    @staticmethod
    def programs():
        found = program("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        return found and Path(found).parent

    def __init__(self, fsync="on"):
        self._settings = f"-c listen_addresses=127.0.0.1 -c timezone=UTC -c fsync={fsync}"
        self.port, self._folder, self._numbers = free_port(), Path(tempfile.mkdtemp(dir="/tmp")), count()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "tester", "-E", "UTF8", "--locale", "C", "--no-sync", "-A", "trust")
        rules = "host all loader 127.0.0.1/32 scram-sha-256\nhost all tester 127.0.0.1/32 trust\n"
        (self._folder / "data/pg_hba.conf").write_text(rules)
        self.start()
        Database(self, "postgres").rows(f"CREATE ROLE loader LOGIN SUPERUSER PASSWORD '{PASSWORD}'")

    def _run(self, name, *arguments):
        line = [self.programs() / name, "-D", self._folder / "data", *arguments]
        subprocess.run(line, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self._folder} {self._settings}"
        self._run("pg_ctl", "-w", "-l", self._folder / "log", "-o", options, "start")

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def new_database(self):
        Database(self, "postgres").rows(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return Database(self, name)

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


class Database:
    def __init__(self, server, name):
        self.server, self.url = server, f"postgresql://tester@127.0.0.1:{server.port}/{name}"
        self._name = name

    def drop(self):
        Database(self.server, "postgres").rows(f"DROP DATABASE {self._name} WITH (FORCE)")

    def rows(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def values(self, statement):
        return [value for (value,) in self.rows(statement)]

    def columns(self, table="events"):
        described = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
        return dict(
            self.rows(f"{described} WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum")
        )


class Mosquitto(AbstractContextManager):
    """`port` is open to all. The given lines may add another listener."""

    def __init__(self, folder, *lines):
        self.port = free_port()
        self.url, self._file = f"mqtt://127.0.0.1:{self.port}", folder / f"mosquitto-{self.port}.conf"
        own = [
            "per_listener_settings true",
            "user root",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
        ]
        self._file.write_text("\n".join([*own, *lines, ""]))
        self.start()

    def start(self):
        self._running = serving([program("mosquitto"), "-c", self._file], self.port)
        self.process = self._running.__enter__()

    def stop(self):
        self._running.__exit__(None, None, None)

    @contextmanager
    def client(self):
        client = Client(CallbackAPIVersion.VERSION2)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            yield client
        finally:
            client.disconnect()
            client.loop_stop()

    def publish(self, topic, payloads):
        with self.client() as client:
            for sent in [client.publish(topic, payload, qos=1) for payload in payloads]:
                sent.wait_for_publish(60)

    @contextmanager
    def listening(self, topic):
        """Gives a list that fills with payloads."""
        payloads, answers = [], []
        with self.client() as client:
            client.on_message = lambda _, __, message: payloads.append(message.payload)
            client.on_subscribe = lambda *_: answers.append(True)
            client.subscribe(topic, 1)
            eventually(lambda: answers)
            yield payloads

    def __exit__(self, *_):
        self.stop()


QUICK = "session.timeout.ms=2000&heartbeat.interval.ms=200"
"""Options for a Kafka URL. The mock holds up a group's later members for a second less than this timeout."""

# The Python client does not wrap the mock's own functions.
_librdkafka = ctypes.CDLL(cimpl.__file__)
_librdkafka.rd_kafka_new.restype = _librdkafka.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
_librdkafka.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p


class Kafka(AbstractContextManager):
    """librdkafka's mock cluster. It makes topics of four partitions, and keeps the last 5 MB of each."""

    def __init__(self):
        error = ctypes.create_string_buffer(512)
        self._owner = ctypes.c_void_p(_librdkafka.rd_kafka_new(0, None, error, ctypes.c_size_t(len(error))))
        self._cluster = ctypes.c_void_p(_librdkafka.rd_kafka_mock_cluster_new(self._owner, 1))
        _librdkafka.rd_kafka_mock_group_initial_rebalance_delay_ms(self._cluster, 0)
        broker = _librdkafka.rd_kafka_mock_cluster_bootstraps(self._cluster).decode()
        self.port, self.url = int(broker.rpartition(":")[2]), f"kafka://{broker}"
        self._producer = Producer({"bootstrap.servers": broker, "enable.idempotence": True})

    def create(self, topic):
        self._producer.list_topics(topic, timeout=30)

    def publish(self, topic, payloads):
        for number, payload in enumerate(payloads):
            self._producer.produce(topic, payload, partition=number % 4)
        assert self._producer.flush(60) == 0

    @contextmanager
    def _consumer(self, group, **more):
        consumer = Consumer(
            {"bootstrap.servers": f"127.0.0.1:{self.port}", "group.id": group, "enable.auto.commit": False}
            | more
        )
        try:
            yield consumer
        finally:
            consumer.close()

    def committed(self, topic, group):
        with self._consumer(group) as consumer:
            places = consumer.committed([TopicPartition(topic, each) for each in range(4)], 30)
            return sum(max(0, place.offset) for place in places)

    def reset(self, topic, group, offset):
        """As kafka-consumer-groups would, but as a member, since the mock takes no commit from outside a group."""
        with self._consumer(group, **{"session.timeout.ms": 3000, "heartbeat.interval.ms": 300}) as consumer:
            consumer.subscribe([topic])
            eventually(lambda: (consumer.poll(0.1), consumer.assignment())[1], 60)
            consumer.commit(
                offsets=[TopicPartition(topic, each, offset) for each in range(4)], asynchronous=False
            )

    def messages(self, topic):
        with self._consumer("reader") as consumer:
            places = [TopicPartition(topic, each, 0) for each in range(4)]
            total = sum(consumer.get_watermark_offsets(place, 30)[1] for place in places)
            consumer.assign(places)
            return consumer.consume(total, 30) if total else []

    def __exit__(self, *_):
        del self._producer
        _librdkafka.rd_kafka_mock_cluster_destroy(self._cluster)
        _librdkafka.rd_kafka_destroy(self._owner)


@contextmanager
def s3():
    """moto's server. Gives the variables that lead a client to it, and to nothing else."""
    port = free_port()
    with serving([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port], port):
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }


@contextmanager
def limited_to(prefix, env):
    """In front of `s3`: as for a role that may only list and use that prefix of the bucket `feeds`."""

    class Door(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"  # or it ignores Expect

        def answer(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            url = urlsplit(self.path)
            listed = parse_qs(url.query).get("prefix", [""])[0]
            reply = httpx.Response(
                403, content=b"<Error><Code>AccessDenied</Code><Message>No</Message></Error>"
            )
            if url.path.startswith(f"/feeds/{prefix}") or listed.startswith(prefix):
                target, headers = env["AWS_ENDPOINT_URL"] + self.path, dict(self.headers)
                headers.pop("Expect", None)
                reply = httpx.request(self.command, target, content=body, headers=headers, trust_env=False)
            self.send_response_only(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.content * (self.command != "HEAD"))

        do_GET = do_HEAD = do_PUT = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Door) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        finally:
            server.shutdown()
