"""What the operator chose. This module imports nothing heavy, so that the command can list its options at once."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from agent.limits import Limits

if TYPE_CHECKING:
    from agent.pipeline import Environment


@dataclass(frozen=True)
class Setup:
    """Enough to load the plug-ins, in this process or another."""

    path: tuple[str, ...] = ()
    config: str | None = None
    current: str | None = None
    lookups: str | None = None
    limits: Limits = field(default_factory=Limits)

    def load(self, problems: list[str] | None = None) -> "Environment":
        from agent.pipeline import Environment
        from agent.plugins import load_registry

        registry = load_registry(
            self.path, self.config, Path(self.current) if self.current else None, problems
        )
        lookups = Path(self.lookups) if self.lookups else None
        return Environment(registry, self.limits, lookups, os.environ.get("AGENT_MASK_KEY"))


@dataclass(frozen=True)
class Settings:
    """The service's options."""

    setup: Setup
    pipelines: Path
    state: Path
    host: str
    port: int
    workers: int
    timeout: float
    max_queue: int
    max_held: int
    max_stateful: int
    reload: bool
    drift: bool
    feeds: Path | None
