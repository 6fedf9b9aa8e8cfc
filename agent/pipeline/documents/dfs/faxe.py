"""FAXE's nodes that reshape an event, each as the steps that do the same."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from agent.errors import Misfit, did_you_mean
from agent.pipeline.expressions.lambdas import address, is_lambda
from agent.pipeline.step import Entry
from agent.values import jsontext

Options = dict[str, Any]

_TAGS = ("tags", "tag_values", "as_tags")


class Translation(NamedTuple):
    steps: Callable[[Options], list[Entry]]
    required: tuple[str, ...]
    """The options that must be given. The first may stand in the node's own brackets."""
    optional: tuple[str, ...] = ()

    def __call__(self, options: Options) -> list[Entry]:
        self._check(options)
        steps = self.steps(options)
        # One switch for them all, as the first step could change what the condition reads.
        return [{"switch": [{"when": options["when"], "steps": steps}]}] if "when" in options else steps

    def _check(self, options: Options) -> None:
        known = (*self.required, *self.optional, "when")
        for name in options:
            if name in _TAGS:
                raise Misfit("events have no tags apart from their fields. Make each tag a field")
            if name not in known:
                hint = did_you_mean(name, known) or f" It takes: {', '.join(known)}."
                raise Misfit(f"there is no option {name!r}.{hint}")
        for name in self.required:
            if name not in options:
                raise Misfit(f"the option {name!r} is missing")


def translation_of(name: str, options: Iterable[str]) -> Translation | None:
    """`set` and `rename` are our own steps too, unless their options are FAXE's."""
    is_faxes = not {"fields", "field_values", "as_fields", *_TAGS}.isdisjoint(options)
    return TRANSLATIONS.get(name) if is_faxes or name not in ("set", "rename") else None


def _flat(value: Any) -> list[Any]:
    """FAXE makes one list of all that an option is given."""
    return [item for each in value for item in _flat(each)] if isinstance(value, list) else [value]


def _fields(options: Options, name: str) -> list[str]:
    paths = _flat(options[name])
    if not all(isinstance(path, str) and path and not is_lambda(path) for path in paths):
        raise Misfit(f"{name} takes the names of fields, as text")
    return list(map(address, paths))


def _lambdas(options: Options) -> list[str]:
    lambdas = _flat(options["lambdas"])
    if not all(map(is_lambda, lambdas)):
        raise Misfit("each of its expressions starts with lambda:")
    return lambdas


def _pairs(ones: list[Any], others: list[Any], names: str) -> list[tuple[Any, Any]]:
    if len(ones) != len(others):
        raise Misfit(f"{names} must be as many, not {len(ones)} and {len(others)}")
    return list(zip(ones, others, strict=True))


def _setting(field: str, value: Any, **more: Any) -> Entry:
    if is_lambda(value):
        raise Misfit("its values are taken as they are. For a lambda, write |eval(lambda: ...).as('FIELD')")
    return {"set": {"field": field, "value": value, "overwrite": True, **more}}


def _eval(options: Options) -> list[Entry]:
    pairs = _pairs(_lambdas(options), _fields(options, "as"), "its lambdas and the names in as")
    return [{"set": {"field": field, "to": formula, "overwrite": True}} for formula, field in pairs]


def _set(options: Options) -> list[Entry]:
    pairs = _pairs(_fields(options, "fields"), _flat(options["field_values"]), "fields and field_values")
    return [_setting(field, value) for field, value in pairs]


def _default(options: Options) -> list[Entry]:
    fields, values = _fields(options, "fields"), _flat(options["field_values"])
    pairs = _pairs(fields, values * len(fields) if len(values) == 1 else values, "fields and field_values")
    return [_setting(field, value, when=_is_absent(field)) for field, value in pairs]


def _is_absent(field: str) -> str:
    written = json.dumps(field, ensure_ascii=False)
    return f"field({written}) == None and not has({written})"


def _rename(options: Options) -> list[Entry]:
    pairs = _pairs(_fields(options, "fields"), _fields(options, "as_fields"), "fields and as_fields")
    # FAXE renames the last field first.
    return [{"rename": {"field": old, "as": new, "overwrite": True}} for old, new in reversed(pairs)]


def _delete(options: Options) -> list[Entry]:
    condition = {"when": options["where"]} if "where" in options else {}
    return [{"drop": {"fields": _fields(options, "fields"), **condition}}]


def _case(options: Options) -> list[Entry]:
    if len(fields := _fields(options, "as")) != 1:
        raise Misfit("as takes one field")
    read = _decoded if options.get("json") else lambda value: value
    pairs = _pairs(_lambdas(options), _flat(options["values"]), "its lambdas and values")
    cases = [{"when": condition, "steps": [_setting(fields[0], read(value))]} for condition, value in pairs]
    return [{"switch": [*cases, {"steps": [_setting(fields[0], read(options["default"]))]}]}]


def _decoded(value: Any) -> Any:
    if not isinstance(value, str):
        raise Misfit("with json, its values and its default are JSON text")
    return jsontext.decode_whole(value)


TRANSLATIONS = {
    "eval": Translation(_eval, ("lambdas", "as")),
    "set": Translation(_set, ("fields", "field_values")),
    "default": Translation(_default, ("fields", "field_values")),
    "rename": Translation(_rename, ("fields", "as_fields")),
    "delete": Translation(_delete, ("fields",), ("where",)),
    "case": Translation(_case, ("lambdas", "values", "as", "default"), ("json",)),
}
