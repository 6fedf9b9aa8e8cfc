"""Opening an input or an output, by the scheme or the suffix that names it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from agent import sdk
from agent.connectors.contract import Receiver, Subscriber
from agent.connectors.files.writing.opening import open_file
from agent.connectors.files.writing.whole import Encode, as_json_lines
from agent.connectors.names import is_a_service, scheme_of
from agent.connectors.plugged.input import PolledReceiver
from agent.connectors.plugged.output import plugged_output
from agent.connectors.shipped import BY_SCHEME, Shipped
from agent.connectors.targets import Target, is_http, shown_target
from agent.engine.outputs import Output
from agent.errors import AgentError, did_you_mean
from agent.formats.known import users_formats
from agent.formats.plugged.writer import PluggedWriter
from agent.plugins import Registry
from agent.plugins.registry import Inventory, roles_of
from agent.values.addresses import Address

_SHIPPED_BY_NAME = {f"{kind.__module__}.{kind.__name__}": kind for kind in BY_SCHEME.values()}


class Connectors(NamedTuple):
    """The connectors and the writers that the operator has loaded."""

    classes: list[Any]
    writers: Mapping[str, Encode] = {}
    """The writers of users' formats, by suffix."""
    registry: Registry | None = None

    @classmethod
    def of(cls, registry: Registry) -> Self:
        writers = {
            kind.plugin.suffix: PluggedWriter(kind) for kind in users_formats(registry) if kind.plugin.suffix
        }
        return cls(registry.connectors, writers, registry)

    @classmethod
    def listed_in(cls, inventory: Inventory) -> Self:
        """Stand-ins for users' connectors, so that the server can check a URL or a path and run no user's code."""
        classes = [_SHIPPED_BY_NAME.get(each["class"]) or _stand_in(each) for each in inventory.connectors]
        return cls(
            classes, {each["suffix"]: as_json_lines for each in inventory.formats if each.get("suffix")}
        )

    def class_for(self, url: str, role: str) -> Any:
        scheme = scheme_of(url)
        named = [kind for kind in self.classes if scheme in _schemes_of(kind)]
        if able := [kind for kind in named if role in roles_of(kind)]:
            return able[-1]
        if named:
            raise AgentError(f"{getattr(named[0], 'title', f'{scheme}://')} cannot be an {role}.")
        schemes = dict.fromkeys(each for kind in self.classes for each in _schemes_of(kind))
        listed = f" There are: {', '.join(schemes)}. A plug-in's connector needs its --path."
        raise AgentError(
            f"There is no connector for {scheme}:// URLs.{did_you_mean(scheme, schemes) or listed}"
        )


SHIPPED = Connectors(list(_SHIPPED_BY_NAME.values()))


def _schemes_of(kind: Any) -> tuple[str, ...]:
    return kind.schemes if issubclass(kind, Shipped) else (kind.scheme,)


def _stand_in(entry: dict[str, str]) -> type:
    bases = tuple({"input": sdk.Input, "output": sdk.Output}[role] for role in entry["roles"].split(", "))
    options = list(filter(None, entry["options"].split(", ")))
    return type(
        entry["class"], bases, {"scheme": entry["name"], "options": options, "__module__": "stand-in"}
    )


def open_receiver(url: str, subscriber: Subscriber, connectors: Connectors = SHIPPED) -> Receiver:
    kind = connectors.class_for(url, "input")
    if not issubclass(kind, Shipped):
        return PolledReceiver(kind, Address.of(url), subscriber, connectors.registry)
    opened: Receiver = kind.class_for("input")(Address.of(url), subscriber)
    return opened


def open_output(given: Target | str, is_endless: bool, connectors: Connectors = SHIPPED) -> Output:
    """Nothing is connected to or created until the output is prepared."""
    target = Target(given) if isinstance(given, str) else given
    name = target.name
    kind = connectors.class_for(name, "output") if is_a_service(name) else None
    is_posted_to = bool(kind and issubclass(kind, Shipped) and kind.is_posted_to)
    if (target.body and not is_http(name)) or (target.headers and not is_posted_to):
        raise AgentError(f"{shown_target(name)}: body and headers are for an http:// or https:// URL.")
    if kind is None:
        return open_file(name, is_endless, connectors.writers)
    if not issubclass(kind, Shipped):
        return plugged_output(kind, Address.of(name), is_endless)
    opened: Output = kind.class_for("output")(target if is_posted_to else Address.of(name))
    return opened
