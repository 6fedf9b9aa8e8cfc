"""Edits for a log: layouts for the lines that fail, and templates for the messages that fit none."""

from agent.drift.revision import Edit, Revision
from agent.drift.studies import secrets_in
from agent.formats import Records
from agent.formats.logs.groups import Sorter
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.abilities import HasTemplates, Unpacks
from agent.pipeline.step import Entry
from agent.schema import Field
from agent.scrutinizer.report import TemplateReport
from agent.scrutinizer.unpacking.fieldnames import Namer
from agent.scrutinizer.unpacking.loglines import known_layouts, pattern_entries
from agent.scrutinizer.unpacking.messages import privacy, templates_of
from agent.validation import listed
from agent.values.jsontext import Event
from agent.values.messages.mining import MOST_TEMPLATES
from agent.values.names.words import counted, spread

_SOUND_LINES = 24


def add_layouts(revision: Revision, batches: list[Records]) -> None:
    """Give the first step that unpacks a layout for the lines that fail it."""
    pipeline, registry = revision.pipeline, revision.pipeline.environment.registry
    unpacking = ((place, step) for place, step in enumerate(pipeline.steps) if isinstance(step, Unpacks))
    place, step = next(unpacking, (0, None))
    if step is None or step.when:
        return
    entry = revision.entries[place]
    field = Field(step.needs[0])
    lines = [value for records in batches for value in field.column(records.events) if isinstance(value, str)]
    failing = _failing(lines, field, entry, pipeline.environment)
    present = listed(entry[step.kind].get("layouts", []))
    added = _entries_for(failing, lines, Namer(registry, [field.text]), present)
    if added and (widened := step.with_layouts(added)):
        layouts = counted(len({each["name"] for each in added}), "layout")
        text = f"Add {layouts}" if "layouts" in widened else "Add a pattern"
        revision.edits.append(Edit("pattern", text, steps={place: widened}))


def _entries_for(failing: list[str], lines: list[str], namer: Namer, present: list[Entry]) -> list[Entry]:
    """Sound lines of known layouts are sorted too, as they show which of the others are only damaged."""
    registry, failed = namer.registry, set(failing)
    sound = [
        line for line in spread(lines, _SOUND_LINES) if line not in failed and registry.known_layout(line)
    ]
    groups = Sorter(registry.known_layout).groups(failing + sound) if failing else []
    groups = [group for group in groups if failed.issuperset(group.lines)]
    names = [layout["name"] for layout in present]
    known = [each for each in known_layouts(groups, registry) if each.name not in names]
    return [each.entry for each in known] + pattern_entries(groups, namer, names)


def _failing(lines: list[str], field: Field, entry: Entry, environment: Environment) -> list[str]:
    events: list[Event] = [{field.text: line} for line in lines]
    outcomes = Run(Pipeline([entry], environment), None).over([Records(0, lines, events)])
    return list(dict.fromkeys(error["input"] for outcome in outcomes for error in outcome.errors))


def add_templates(revision: Revision, events: list[Event]) -> list[TemplateReport]:
    steps, found = revision.pipeline.steps, list[TemplateReport]()
    for place, step in enumerate(steps):
        if step.when or not isinstance(step, HasTemplates):
            continue
        lines, present = step.lines(events), step.compiled
        if all(map(present.match, lines)):
            continue
        secrets = _secrets(revision, place, events) if revision.pipeline.masks else set()
        new = templates_of(lines, present, privacy(revision.pipeline.environment.registry, secrets))
        options = revision.entries[place][step.kind]
        new = new[: max(0, 2 * MOST_TEMPLATES - len(listed(options.get("templates", []))))]
        if new and (changes := step.widened({"templates": [each.template for each in new]})):
            text = f"Add {counted(len(new), 'template')}"
            entry = {step.kind: options | changes}
            revision.edits.append(Edit(f"templates:{place}", text, steps={place: entry}))
            found += new
    return found


def _secrets(revision: Revision, place: int, events: list[Event]) -> set[str]:
    """The texts that the masks would hide, and each word that is some message's value, as a mask may reach those."""
    pipeline = revision.pipeline
    alone = Pipeline([revision.entries[place]], pipeline.environment)
    copies = Records(0, [None] * len(events), list(map(dict, events)))
    filled = [event for outcome in Run(alone, None).over([copies]) for event in outcome.events]
    words = {
        word for before, after in zip(events, filled, strict=True) for word in _words_added(before, after)
    }
    return words | secrets_in(filled, pipeline)


def _words_added(before: Event, after: Event) -> list[str]:
    values = (value for name in after.keys() - before.keys() for value in after[name].values())
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [value for value in items if isinstance(value, str) and " " not in value]
