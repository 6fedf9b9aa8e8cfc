"""The reference tables in the docs, made from the models. `python -m tests.reference` writes them in."""

import inspect
import json
import math
import re
from dataclasses import fields

import yaml

from agent.formats import Format
from agent.formats.keys import choices_of, every_key, formats_with
from agent.formats.known import FORMATS, KINDS
from agent.formats.tables.source import Tabular
from agent.formats.workbooks.workbook import Sheets
from agent.limits import Limits
from agent.pipeline.documents.dfs.advice import INSTEAD
from agent.pipeline.documents.shape import FieldShape
from agent.pipeline.expressions import lambdas
from agent.pipeline.expressions.functions import TOPICS
from agent.pipeline.expressions.functions.declaration import Function
from agent.pipeline.step import Step
from agent.pipeline.steps import STEPS
from agent.pipeline.steps.logs.layouts import LayoutOptions
from agent.pipeline.steps.mapping.rule import Rule
from agent.runtime.feeds.feed import FeedOptions
from agent.runtime.routes.route import RouteOptions
from agent.scrutinizer.options import Answers, Settings
from agent.scrutinizer.targets.choice import chosen_target
from agent.values.grok.compiler import built_in
from agent.values.jsontext import encode
from tests.helpers import BUILT_INS, ROOT


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def options(model, defaults=True, first=()):
    schema = model.model_json_schema()
    properties = schema.get("$defs", {}).get(model.__name__, schema)["properties"]
    rows = []
    for name, info in sorted(model.model_fields.items(), key=lambda entry: entry[0] not in first):
        if name == "when" and issubclass(model, Step):  # the manual says once that every step has it
            continue
        described = properties[info.alias or name]
        choices = ", ".join(
            f"`{choice}`" for choice in described.get("anyOf", [described])[0].get("enum", ())
        )
        default = "required" if info.is_required() else f"`{encode(info.default).decode()}`"
        meaning = info.description + (f" One of {choices}." if choices else "")
        rows.append(
            [
                f"`{info.alias or name}`",
                *["" if default in ("`null`", "`[]`") else default] * defaults,
                meaning,
            ]
        )
    return table(["Option", *["Default"] * defaults, "Meaning"], rows)


def code(*texts):
    return ", ".join(f"`{text}`" for text in texts)


def formats_named(names):
    """With one word for each family that is whole."""
    words = []
    for family, base in (("all", Format), ("tables", Tabular), ("workbooks", Sheets)):
        members = [name for name, kind in FORMATS.items() if issubclass(kind, base)]
        if set(members) <= set(names):
            words, names = [*words, family], [name for name in names if name not in members]
    return ", ".join([*words, *map(code, names)])


def source_keys():
    rows = []
    for key, info in every_key().items():
        default = "" if info.is_required() or info.default is None else code(encode(info.default).decode())
        formats = formats_named(formats_with(key))
        choices = (
            f" One of {code(*choices_of(key))}."
            if choices_of(key) and info.annotation is not bool and key != "format"
            else ""
        )
        rows.append([code(key), formats, default, info.description + choices])
    return table(["Key", "Formats", "Default", "Meaning"], rows)


def on_one_line(options):
    return yaml.safe_dump(options, default_flow_style=True, sort_keys=False, width=math.inf).strip()


def examples(step):
    def shown(value):
        return json.dumps(value, ensure_ascii=False)

    lines = []
    for each in step.examples:
        results = ["nothing: it is dropped"] if each.result is None else map(shown, each.results)
        lines += [f"- {step.kind}: {on_one_line(each.options)}", f"  # in:  {shown(each.event)}"]
        lines += [f"  # out: {result}" for result in results]
    return "```yaml\n" + "\n".join(lines) + "\n```\n"


def recognizers():
    rows = [
        [
            f"`{each.short_name}`",
            each.text_true,
            f"`{next(iter(each.examples))[:40]}`",
            f"`{each.near_misses[0][:40]}`",
            ", ".join(each.header_words[:3]),
        ]
        for each in BUILT_INS.recognizers.values()
    ]
    return table(["Name", "A cell passes if it", "Example", "Near miss", "Some header words"], rows)


def ecs_fields():
    return code(*(field.address for field in chosen_target("ecs", [], Limits()).fields)) + ".\n"


def functions(module):
    rows = [
        [
            code(each.signature),
            inspect.getdoc(each.run),
            "; ".join(f"`{call}` is `{python(value)}`" for call, value in each.examples.items()),
        ]
        for each in vars(module).values()
        if isinstance(each, Function)
    ]
    return table(["Function", "Gives", "For example"], rows)


def python(value):
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value).replace("'", '"')


SECTIONS = {
    "functions": lambda: "\n".join(f"### {topic}\n\n{functions(module)}" for topic, module in TOPICS.items()),
    "lambdas": lambda: ", ".join(f"`{name}` for `{own}`" for name, own in lambdas.FUNCTIONS.items()) + ".\n",
    "faxe": lambda: table(
        ["FAXE's node", "Instead"], [[code(*names.split()), advice] for names, advice in INSTEAD.items()]
    ),
    "grok": lambda: code(*sorted(built_in())) + "\n",
    "steps": lambda: "\n".join(
        f"## {kind}\n\n{inspect.getdoc(step)}\n\n{examples(step)}\n{options(step)}"
        for kind, step in STEPS.items()
    ),
    "formats": lambda: table(
        ["`format`", "Reads"], [[code(*kind.names), inspect.getdoc(kind)] for kind in KINDS]
    ),
    "source": source_keys,
    "layout": lambda: options(LayoutOptions, defaults=False),
    "rule": lambda: options(Rule, defaults=False, first=Rule.__annotations__),
    "ecs": ecs_fields,
    "feed": lambda: options(FeedOptions),
    "route": lambda: options(RouteOptions),
    "shape": lambda: options(FieldShape, defaults=False),
    "answers": lambda: options(Answers, defaults=False),
    "settings": lambda: options(Settings),
    "recognizers": recognizers,
    "limits": lambda: table(
        ["Option", "Default", "The most"],
        [
            [f"`--{each.name.replace('_', '-')}`", f"{each.default:,}", each.metadata["help"]]
            for each in fields(Limits)
        ],
    ),
}


def with_tables(text):
    return re.sub(
        r"(?s)(<!-- from the code: (\w+) -->\n).*?(<!-- end -->)",
        lambda m: m[1] + SECTIONS[m[2]]() + m[3],
        text,
    )


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(with_tables(page.read_text("utf-8")), "utf-8")
