import os
import textwrap
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

import agent
from tests.running import RunningAgent

_QUIET = {"deadline": 20_000, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **_QUIET)
settings.register_profile("long", max_examples=5000, **_QUIET)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def plugins(tmp_path):
    """Writes files into a new --path folder, and gives that folder."""

    def write(**files):
        folder = tmp_path / "plugins"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            suffix = ".properties" if name in ("recognizer", "splitcounters") else ".py"
            (folder / f"{name}{suffix}").write_text(textwrap.dedent(text))
        return folder

    return write


@pytest.fixture
def load(plugins):
    """A registry with these plug-in files, which is unloaded after the test."""
    with ExitStack() as stack:
        yield lambda **files: stack.enter_context(agent.load_registry([plugins(**files)]))


@pytest.fixture
def start(tmp_path):
    """Starts the real agent in the test's own folder."""
    with ExitStack() as stack:
        yield lambda *arguments, **more: stack.enter_context(RunningAgent(tmp_path, *arguments, **more))


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One agent with the shipped plug-ins, for tests that do it no harm."""
    from tests.helpers import ROOT

    with RunningAgent(tmp_path_factory.mktemp("served"), "--path", ROOT / "extra_plugins") as running:
        yield running
