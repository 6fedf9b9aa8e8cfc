"""The masks to offer: one for each kind of personal data, in columns of its own or only mentioned in text."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline.steps.masking.personal import ADDRESSES, accepts
from agent.plugins import Registry
from agent.scrutinizer.columns.study import Study
from agent.sdk import Recognizer


class OfferedMask(NamedTuple):
    id: str
    text: str
    step: dict[str, Any]


def masks(every: list[Study], registry: Registry) -> Iterator[OfferedMask]:
    for meaning, columns in _personal_among(every).items():
        others = [each for each in every if each not in columns]
        yield _mask(meaning, columns, _spared(registry.recognizers[meaning], others))


def _personal_among(every: list[Study]) -> dict[str, list[Study]]:
    """Each kind of personal data that the sample holds at all, with the columns that mean it."""
    personal: dict[str, list[Study]] = {}
    for study in every:
        if study.meaning and study.meaning.personal:
            personal.setdefault(study.meaning.short_name, []).append(study)
    for columns in personal.values():  # a mask fails closed
        columns += dict.fromkeys(other for study in columns for other in study.may_be if other not in columns)
    for meaning in (*sorted({name for study in every for name in study.mentions}), *_among_params(every)):
        personal.setdefault(meaning, [])
    return _with_addresses_together(personal)


def _with_addresses_together(personal: dict[str, list[Study]]) -> dict[str, list[Study]]:
    addresses = [study for meaning in ADDRESSES for study in personal.get(meaning, ())]
    return personal | {meaning: addresses for meaning in ADDRESSES if meaning in personal}


def _among_params(every: list[Study]) -> list[str]:
    params = (part for study in every for described in study.described for part in described.parts)
    return [part.meaning.short_name for part in params if part.meaning and part.meaning.personal]


def _spared(recognizer: Recognizer, every: list[Study]) -> list[str]:
    """The text columns that the mask spares: those that mean something else, or that pass for such data by chance."""

    def could_be_mistaken(study: Study) -> bool:
        return study.meaning is not None or any(accepts(recognizer, cell) for cell in study.view.cells)

    with suppress(Misfit):  # the report has a warning for a recognizer that fails
        if not all(accepts(recognizer, example, unmistakably=True) for example in recognizer.examples):
            texts = (study for study in every if study.report.type == "text" and not study.parts)
            return [
                study.field for study in texts if study.meaning is not recognizer and could_be_mistaken(study)
            ]
    return []


def _mask(meaning: str, columns: list[Study], spared: list[str]) -> OfferedMask:
    fields = [study.field for study in columns]
    parents = columns[0].unpacked_from if columns else ()
    options = {
        "fields": fields,
        "within": [raw.field for raw in parents if all(raw in study.unpacked_from for study in columns)],
        "recognizers": [meaning],
        "spare": spared,
    }
    step = {"mask": {key: value for key, value in options.items() if value}}
    if not fields:
        return OfferedMask(f"mask:{meaning}", f"Mask each {meaning} in text", step)
    return OfferedMask(f"mask:{meaning}", f"Mask {', '.join(fields)} ({meaning}), also in other text", step)
