"""Keeping a report readable: the rare parts of a column, such as hundreds of query keys, are folded into one line."""

from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.options import Settings
from agent.scrutinizer.report import ColumnReport, Folded, Suggestion

_RARE = 0.05  # the share of a column's values that have some part


def column_report(study: Study, settings: Settings) -> ColumnReport:
    report, folded = study.report, _folded_parts(study, settings)
    has_few_values = 0 < report.distinct <= settings.partition_values
    is_short = (report.max_length or 0) <= settings.partition_length
    report.partition_key = has_few_values and is_short and report.type not in ("object", "list")
    hidden = set(folded)
    report.parts = [
        column_report(part, settings) for part in (*study.parts, *study.described) if part not in hidden
    ]
    report.folded = report.folded or Folded.of([part.report.name for part in folded])
    return report


def worth_showing(
    suggestions: list[Suggestion], studies: list[Study], settings: Settings
) -> list[Suggestion]:
    """The suggestions, less those that are only offered for a folded part."""
    folded = {
        part.field for study in reachable(studies) for part in reachable(_folded_parts(study, settings))
    }
    return [
        each
        for each in suggestions
        if each.applied or "mask" in each.step or each.id.partition(":")[2] not in folded
    ]


def _folded_parts(whole: Study, settings: Settings) -> list[Study]:
    """A part that is personal or asked about is never folded."""
    plain = (part for part in whole.parts if not (part.is_personal or part.ambiguity))
    rare = [part for part in plain if part.report.count < _RARE * whole.report.count]
    return rare if len(rare) > settings.rare_parts else []
