"""What `agent enrich` is asked to do, and whether that can be done."""

from dataclasses import dataclass, replace
from pathlib import Path

from agent.connectors.names import is_live
from agent.connectors.targets import Target, is_sqlite
from agent.errors import AgentError
from agent.limits import Limits
from agent.pipeline.documents.yamltext import read_yaml
from agent.runtime.ends import check_ends
from agent.runtime.routes.route import Route, need_queues, routes_of
from agent.values.addresses import with_variables_if_a_url


@dataclass(frozen=True)
class Job:
    pipeline: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    errors: str | None
    max_failed: str | None
    append: bool
    follow: bool
    field: str | None
    state: Path | None
    cluster: str | None
    piece: int

    @property
    def is_endless(self) -> bool:
        return self.follow or any(map(is_live, self.inputs))

    def with_variables(self) -> "Job":
        return replace(
            self,
            inputs=tuple(map(with_variables_if_a_url, self.inputs)),
            errors=self.errors and with_variables_if_a_url(self.errors),
        )

    def routes(self, limits: Limits) -> list[Route]:
        given = [read_yaml(each, limits) if each.startswith("{") else each for each in self.outputs]
        return routes_of(given, "--output", with_variables_if_a_url) if given else []

    def check(self, routes: list[Route]) -> None:
        outputs = [each.target.name for each in routes]
        if self.cluster:
            self._check_for_a_cluster(routes)
        if self.is_endless:
            self._check_for_no_end(need_queues(routes))
        elif self.field or self.state:
            raise AgentError(
                "--field and --state are for an input that does not end: a URL, or with --follow."
            )
        if self.is_endless or len(outputs) > 1 or any(map(is_sqlite, outputs)):
            check_ends(self.inputs[0] if self.is_endless else None, outputs, self.errors, self.field)

    def _check_for_a_cluster(self, routes: list[Route]) -> None:
        if self.is_endless or "-" in (self.inputs or ["-"]) or self.append or not routes:
            raise AgentError(
                "--cluster needs files that the workers can reach, and --output with a new folder."
            )
        if need_queues(routes) or self.max_failed or routes[0].target != Target(routes[0].target.name):
            raise AgentError("--cluster takes one plain --output, and no --max-failed. Run without it.")

    def _check_for_no_end(self, is_routed: bool) -> None:
        if len(self.inputs) != 1 or self.inputs == ("-",):
            raise AgentError("Give one broker, port, or file or folder to follow. For several, run feeds.")
        if is_routed and not self.state:
            raise AgentError("With an input that does not end, routes need --state, where their events wait.")
