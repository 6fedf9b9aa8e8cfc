"""One real agent for the tests of a module that do it no harm. Each test has a feed and a pipeline of its own."""

import json
from contextlib import contextmanager

from tests.running import RunningAgent, lines_in


class Feed:
    def __init__(self, agent, name):
        self.agent, self.name = agent, name

    def post(self, path="", **request):
        return self.agent.post(f"/feeds/{self.name}{path}", **request)

    def wait_for(self, count):
        self.agent.wait_for(count, self.name)

    @property
    def status(self):
        return self.agent.feed(self.name)

    @property
    def errors_file(self):
        return self.agent.folder / f"{self.name}.failed.jsonl"

    @property
    def events(self):
        return lines_in(self.agent.folder / f"{self.name}.jsonl")

    @property
    def failures(self):
        return lines_in(self.errors_file)


@contextmanager
def agent_with(folder, feeds, env=None):
    """Gives a function that finds a feed by its name. A feed's `pipeline` is given whole, and saved under that name."""
    (folder / "pipelines").mkdir()
    options = {}
    for name, own in feeds.items():
        pipeline = own.get("pipeline", [])
        (folder / f"pipelines/{name}.yaml").write_text(
            pipeline if isinstance(pipeline, str) else json.dumps(pipeline)
        )
        options[name] = {"to": f"{name}.jsonl", "errors": f"{name}.failed.jsonl"} | own | {"pipeline": name}
    (folder / "feeds.yaml").write_text(json.dumps(options))
    with RunningAgent(folder, "--feeds", "feeds.yaml", env=env) as agent:
        yield lambda name: Feed(agent, name)
