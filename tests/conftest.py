import gc
import json
import os
import textwrap
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

import agent
from agent.engine.store import Database
from tests import services
from tests.connectors.listener import listener  # noqa: F401
from tests.helpers import ROOT, needs
from tests.running import RunningAgent

_QUIET = {"deadline": 20_000, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_QUIET)
settings.register_profile("long", max_examples=5000, **_QUIET)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_collection_finish():
    """Otherwise the tests spend much of their time looking for garbage among modules and other tests."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def plugins(tmp_path):
    """Writes files into a new --path folder, and gives that folder."""

    def write(**files):
        folder = tmp_path / "plugins"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            suffix = (
                ".properties" if name in ("recognizer", "splitcounters", "formats", "connectors") else ".py"
            )
            (folder / f"{name}{suffix}").write_text(textwrap.dedent(text))
        return folder

    return write


@pytest.fixture
def load(plugins):
    """A registry with these plug-in files, which is unloaded after the test."""
    with ExitStack() as stack:
        yield lambda **files: stack.enter_context(agent.load_registry([plugins(**files)]))


@pytest.fixture
def numbers_as_steps_leave_them(monkeypatch):
    """And as the service and the command write them. `agent.enrich` would give each field one type."""
    monkeypatch.setattr("agent.library.pipeline.give_one_type", lambda events, schema: None)


@pytest.fixture
def states():
    """An agent's database of state, in memory."""
    with closing(Database(None)) as database:
        yield database


@pytest.fixture
def start(tmp_path):
    """Starts the real agent in the test's own folder."""
    with ExitStack() as stack:
        yield lambda *arguments, **more: stack.enter_context(RunningAgent(tmp_path, *arguments, **more))


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One agent with the shipped plug-ins, for tests that do it no harm."""
    with RunningAgent(tmp_path_factory.mktemp("served"), "--path", ROOT / "extra_plugins") as running:
        yield running


@pytest.fixture(scope="session")
def postgresql():
    needs(services.Postgresql.programs(), "PostgreSQL's server")
    with services.Postgresql(fsync="off") as server:  # the tests crash the server, and never the machine
        yield server


@pytest.fixture
def database(postgresql):
    """A new one, in a server that is running."""
    yield (made := postgresql.new_database())
    made.drop()  # at once, since deleting files is far slower after they have reached the disk


@pytest.fixture
def mosquitto(tmp_path):
    """Starts a broker, with these lines in its configuration."""
    needs(services.program("mosquitto"), "Mosquitto")
    with ExitStack() as stack:
        yield lambda *lines: stack.enter_context(services.Mosquitto(tmp_path, *lines))


@pytest.fixture
def kafka():
    with services.Kafka() as cluster:
        yield cluster


@pytest.fixture
def feeds(start, tmp_path):
    """Starts the agent with these feeds, each of which has the pipeline `p` unless it names another."""

    def started(pipeline, *arguments, env=None, **named):
        (tmp_path / "pipelines").mkdir(exist_ok=True)
        (tmp_path / "pipelines/p.yaml").write_text(
            pipeline if isinstance(pipeline, str) else json.dumps(pipeline)
        )
        (tmp_path / "feeds.yaml").write_text(
            json.dumps({name: {"pipeline": "p"} | each for name, each in named.items()})
        )
        return start("--feeds", "feeds.yaml", *arguments, env=env)

    return started
