"""How the records that flow through a pipeline differ from its sample, and the edits that follow from that."""

from collections import Counter
from typing import Any

from agent.drift.aliases import Aliases
from agent.drift.answers import DriftAnswers
from agent.drift.comments import difference, revised_text
from agent.drift.conversions import LATEST, Conversions
from agent.drift.logs import add_layouts, add_templates
from agent.drift.report import ChangedKey, DriftReport, Failures, MoreGaps, NewField, Reason, Retyped, Trial
from agent.drift.revision import Edit, Revision, replaced_steps
from agent.drift.sources import changed_keys
from agent.drift.studies import secrets_in, study_events
from agent.drift.watch import Pick, Watched, read_picks
from agent.formats import Records
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.abilities import Unpacks
from agent.pipeline.documents.document import placed_steps
from agent.pipeline.documents.shape import FieldShape
from agent.pipeline.expectation import Expectation
from agent.pipeline.placed import Placed, order_of, walk
from agent.pipeline.step import Entry
from agent.pipeline.steps.masking.personal import Finder
from agent.schema import Field, FieldType
from agent.schema.paths import Path, path_text
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.suggesting.masks import masks
from agent.validation import listed
from agent.values.jsontext import Event, copy_of, type_name

# The rise in the share of records that lack a value, overall and among the latest, that counts as a change.
_JUMP, _SUDDEN_JUMP = 0.2, 0.6
_REASONS_SHOWN = 10


def drift(text: bytes, watched: Watched, answers: DriftAnswers, environment: Environment) -> DriftReport:
    pipeline, picks = Pipeline(text, environment, only_check=True), watched.picks
    flowing = picks.first + picks.later
    failed = [pick for pick in picks.failed if pick not in flowing]
    revision = Revision(pipeline, failed + flowing)
    report = _Comparison(revision, answers).compare(picks.first, picks.later, failed)
    edits = revision.prove(answers.insisted)
    for change in report.retyped:
        change.revised = any(edit.id == change.field for edit in edits)
    report.edits, report.questions = [edit.text for edit in edits if edit.text], revision.questions
    before, after = map(revision.count_failures, ([], edits))
    report.proof = Trial(records=len(failed + flowing), failed_before=before, failed_after=after)
    report.received, report.caught = watched.received, watched.caught
    report.failures = [
        Failures(step=step, count=count, reasons=_most_frequent(watched.reasons.get(step, {})))
        for step, count in watched.failures.items()
    ]
    report.reasons = {each.step: each.reasons[0].reason for each in report.failures if each.reasons}
    changes = [report.source, report.new, report.missing, report.retyped, report.nulls, report.renamed]
    has_failures = bool(report.failures or before) or 2 * report.caught > report.received
    report.drifted = any([*changes, report.templates]) or has_failures
    report.pipeline = revision.document(_resuming(revision, edits, watched.options_to_resume))
    unrevised, report.pipeline_yaml = (
        revised_text(text.decode("utf-8-sig"), document, environment.limits)
        for document in (revision.document([]), report.pipeline)
    )
    report.difference = difference(unrevised, report.pipeline_yaml)
    return report


def _most_frequent(counts: dict[str, int]) -> list[Reason]:
    ranked = Counter(counts).most_common(_REASONS_SHOWN)
    return [Reason(reason=reason, count=count) for reason, count in ranked if count > 0]


def _resuming(revision: Revision, edits: list[Edit], options: dict[str, dict[str, Any]]) -> list[Edit]:
    """The edits, and one that tells steps where the feed has got to, in case the revision runs with no state."""
    resumed: dict[int, Entry | None] = {
        place: _told(entry, place, options)
        for place, entry in (dict(enumerate(revision.entries)) | replaced_steps(edits)).items()
        if entry and any(order_of(number)[0] == place + 1 for number in options)
    }
    return [*edits, Edit("resume", "", steps=resumed)]


def _told(entry: Entry, place: int, options: dict[str, dict[str, Any]]) -> Entry:
    """A copy of the entry, in which the step and each step in its branches have the options for their numbers."""
    copy: Entry = copy_of(entry)
    for each in walk(placed_steps([copy], [], first=place + 1)):
        if each.number in options:
            each.entry[each.step.kind].update(options[each.number])
    return copy


def _tried_on_all(placed: Placed) -> Entry:
    return {"try": {"steps": [{placed.step.kind: placed.entry[placed.step.kind] | {"when": None}}]}}


class _Comparison:
    """Failed records are evidence of what changed, but are left out of the shares, which they would skew."""

    def __init__(self, revision: Revision, answers: DriftAnswers) -> None:
        self._revision, self._pipeline, self._answers = revision, revision.pipeline, answers
        self._environment, self._report = revision.pipeline.environment, DriftReport()
        self._conversions = Conversions(revision, answers)
        self._source = self._pipeline.document.source
        self._shape = dict(self._pipeline.document.shape)
        self._aliases = Aliases(revision, self._shape, self._conversions.by_field, answers, self._may_name)

    def compare(self, first: list[Pick], later: list[Pick], failed: list[Pick]) -> DriftReport:
        self._compare_source(first + later, failed)
        add_layouts(self._revision, self._read(failed + first + later))
        if not self._shape:
            self._take_as_the_sample(self._unpacked(first))
        while self._aliases.find(self._unpacked(failed + first + later), self._expectation()):
            pass
        flowing = self._unpacked(first + later)
        events = self._unpacked(failed) + flowing
        self._report.sampled, self._report.renamed = len(events), self._aliases.renamed
        self._compare_fields(events)
        self._report.templates = add_templates(self._revision, events)
        for name, known in self._shape.items():
            if "[*]" not in name:
                self._compare_gaps(Field(name), known, flowing)
        return self._report

    def _read(self, picks: list[Pick]) -> list[Records]:
        return read_picks(picks, self._source, self._environment)

    def _expectation(self) -> Expectation:
        """What is expected of the events with all their parts, given the aliases that have been found so far."""
        source = self._revision.document(self._revision.edits).get("source") or {}
        fields = {}
        for name, known in self._shape.items():
            aliases = tuple(listed(source.get("aliases", {}).get(name, ())))
            fields[Field(name).keys] = FieldType(known.type, required=self._is_held(known), aliases=aliases)
        return Expectation(fields)

    def _is_held(self, known: FieldShape) -> bool:
        """Whether records must have the field.

        A part counts only if its name comes from the data, and so can change.
        """
        parent = self._shape.get(known.from_ or "")
        tokenizer = parent and parent.tokenizer and self._environment.registry.tokenizer(parent.tokenizer)
        return not known.optional and (parent is None or bool(tokenizer and tokenizer.named_by_data))

    def _unpacking_steps(self) -> list[Entry]:
        changed = {str(place + 1): entry for place, entry in replaced_steps(self._revision.edits).items()}
        unpacked = {known.from_ for known in self._pipeline.document.shape.values()}
        # A step in a branch counts if the shape has its parts. Its condition may rest on steps that are left out.
        return [
            (changed.get(each.number) or each.entry) if each.is_for_all else _tried_on_all(each)
            for each in walk(self._pipeline.document.steps)
            if isinstance(each.step, Unpacks) and (each.is_for_all or unpacked.intersection(each.step.needs))
        ]

    def _unpacked(self, picks: list[Pick]) -> list[Event]:
        """The events with their parts, under the pipeline's names."""
        expectation, batches = self._expectation(), self._read(picks)
        # Taking the difference gives an event the known names: first those that the steps need, then its parts.
        for event in (event for records in batches for event in records.events):
            expectation.difference(event)
        outcomes = Run(Pipeline(self._unpacking_steps(), self._environment), None).over(batches)
        events = [event for outcome in outcomes for event in outcome.events]
        for event in events:
            expectation.difference(event)
        return events

    def _take_as_the_sample(self, first: list[Event]) -> None:
        """A pipeline that was written by hand has no shape. Its first records stand in, but prove nothing."""
        for name, study in self._without_secrets(first).items():
            self._shape[name] = FieldShape.model_validate(study.shape | {"optional": True})
        source = self._pipeline.document.source
        for name in (path_text([name]) for name in (source and source.field_names) or ()):
            known = self._shape.get(name, FieldShape(type="empty"))
            self._shape[name] = known.model_copy(update={"optional": False})
        edit = Edit("shape", "", shape={name: known.written for name, known in self._shape.items()})
        self._revision.edits.append(edit)
        if self._revision.failing([edit]) is None:  # a step needs a field that these records happen to lack
            self._revision.takes_a_shape = False

    def _without_secrets(self, events: list[Event]) -> dict[str, Study]:
        """Studies of the fields that may be named. An object's keys may be masked values, or just as personal."""
        secrets = secrets_in(events, self._pipeline)
        studies = study_events(events, self._answers.columns, self._environment)
        return {
            name: study
            for name, study in studies.items()
            if name in self._shape or (secrets.isdisjoint(study.keys) and self._may_name(study.keys))
        }

    def _may_name(self, path: Path) -> bool:
        recognizers = self._environment.registry.recognizers.values() if self._pipeline.masks else ()
        personal = Finder([each for each in recognizers if each.personal])
        return not any(personal.spans(str(key), True) for key in path)

    def _compare_source(self, flowing: list[Pick], failed: list[Pick]) -> None:
        """From here on, the kept records are read as the revision will read them."""
        if self._source is None:
            return
        changes, questions = changed_keys(
            self._source, flowing, failed, self._answers.encoding, self._environment
        )
        self._revision.questions += questions
        for key, now in changes.items():
            self._report.source.append(ChangedKey(key=key, was=getattr(self._source, key), now=now))
            self._revision.edits.append(Edit(key, f"Change the {key} to {now!r}", source={key: now}))
            if key in self._answers.insisted or self._revision.adds_no_failure(self._revision.edits):
                self._source = self._source.model_copy(update={key: now})

    def _compare_fields(self, events: list[Event]) -> None:
        studies = self._without_secrets(events)
        for name, study in studies.items():
            values = [holder[key] for event in events for holder, key in Field(name).slots(event)]
            if name not in self._shape:
                self._report.new.append(NewField(field=name, type=study.report.type, count=len(values)))
                self._add(study)
            elif change := self._retyped(study, [value for value in values if value is not None]):
                self._report.retyped.append(change)
        if self._pipeline.masks:
            self._mask_new(list(studies.values()))

    def _add(self, study: Study) -> None:
        name = study.field
        if name not in self._aliases.undecided and (steps := self._conversions.for_new(study)) is not None:
            shape = study.shape | {"optional": True} | ({"added": True} if self._pipeline.masks else {})
            self._revision.edits.append(Edit(name, f"Add {name}", conversions=steps, shape={name: shape}))

    def _mask_new(self, studies: list[Study]) -> None:
        added = {name for edit in self._revision.edits for name in edit.shape} - self._shape.keys()
        registry = self._environment.registry
        wanted = {offer.id for offer in masks([study for study in studies if study.field in added], registry)}
        for offer in masks(studies, registry):
            if offer.id in wanted:
                fields = [name for name in offer.step["mask"].get("fields", ()) if name in added]
                what = ", ".join(fields) or f"each {offer.id.partition(':')[2]} in text"
                step = {"mask": offer.step["mask"] | {"fields": fields}}
                self._revision.edits.append(Edit(offer.id, f"Mask {what}", masks=[step]))

    def _retyped(self, study: Study, values: list[Any]) -> Retyped | None:
        name, known = study.field, self._shape[study.field].type
        shape = self._shape[name].written | {
            key: study.shape[key] for key in study.shape.keys() & {"type", "long", "distant", "nul"}
        }
        if name in self._conversions.by_field:
            return self._conversions.mend(name, values, shape)
        if known == "empty" and values:
            return self._filled(study, shape)
        others = Counter(type_name(type(value)) for value in values)
        for allowed in (known, *["integer"] * (known == "decimal")):
            del others[allowed]
        if not others or known in ("mixed", "empty"):
            return None
        self._revision.edits.append(Edit(name, f"Note that {name} is {shape['type']}", shape={name: shape}))
        [(now, _)] = others.most_common(1)
        return Retyped(field=name, was=known, now=now, count=others.total(), revised=False)

    def _filled(self, study: Study, shape: dict[str, Any]) -> Retyped:
        """A field that was empty in the sample has shown what it holds."""
        name, now = study.field, study.report.type
        if (steps := self._conversions.for_new(study)) is not None:
            shape |= {"nulls": study.shape.get("nulls", 0)}
            edit = Edit(name, f"Read {name} as {now}", conversions=steps, shape={name: shape})
            self._revision.edits.append(edit)
        return Retyped(field=name, was="empty", now=now, count=study.report.count, revised=False)

    def _compare_gaps(self, field: Field, known: FieldShape, flowing: list[Event]) -> None:
        if known.optional and self._pipeline.document.migrated.get("proved_on", {}).get("files", 1) > 1:
            return  # some files of a series have it, and others do not
        absent = [not field.slots(event) for event in flowing]
        empty = [value is None for value in field.column(flowing)]
        for changes, gaps in ((self._report.missing, absent), (self._report.nulls, empty)):
            overall, latest = (sum(window) / max(1, len(window)) for window in (gaps, gaps[-LATEST:]))
            if overall > known.nulls + _JUMP or latest > known.nulls + _SUDDEN_JUMP:
                now = round(max(overall, latest), 2)
                changes.append(MoreGaps(field=field.text, count=sum(gaps), was=known.nulls, now=now))
                if field.text not in self._aliases.undecided:
                    text, shape = f"Note the gaps in {field.text}", {field.text: {"nulls": now}}
                    self._revision.edits.append(Edit(f"gaps:{field.text}", text, shape=shape))
                return
