"""What stands around a column's numbers: a unit, DR or CR, and footnote flags."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from agent.scrutinizer.columns.types.reading import Ambiguity
from agent.scrutinizer.columns.values import Values
from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.values.numeric.flags import flag_of
from agent.values.numeric.numbers import Notation, narrow
from agent.values.text.syntax import QUANTITY, UNIT

_QUANTITY = re.compile(QUANTITY)
_MAY_END_IN_A_FLAG = re.compile(r"\n(?<![0-9]\n)")
_LONGEST = 400
_FLAGGED_SHARE = 0.9  # what nearly every figure has is its unit, not a footnote
_MOST_FLAGS = 30
_FAR_SMALLER = 30
_ADDRESS_WORDS = ("house", "address", "street", "apartment", "hausnummer", "huisnummer")  # 12 b is no figure


def numbers_among(texts: list[str]) -> list[re.Match[str]]:
    return [
        match
        for text in texts
        if len(text) < _LONGEST and (match := _QUANTITY.fullmatch(narrow(text).strip()))
    ]


def marks_around(numbers: list[re.Match[str]], answers: Answers) -> Notation:
    """A notation with all but the marks between the digits. A user who gives the type means 09 as a number."""
    seen = next(iter(_sides(numbers)), None)
    return Notation(unit=_usual_unit(numbers), negative=answers.negative or seen, padded=bool(answers.type))


def flags_in(values: Values, column: Column) -> list[str]:
    counts, probe = values.counts, values.probe
    figures = sum(text.lstrip("-−( ")[:1].isdigit() for text in probe)
    if 2 * figures < len(probe) or column.says(_ADDRESS_WORDS):
        return []
    if not _MAY_END_IN_A_FLAG.search("\n".join([*counts, ""])):
        return []
    flags: Counter[str] = Counter()
    for text, seen in counts.items():
        if flag := flag_of(text):
            flags[flag] += seen
    are_footnotes = flags.total() <= _FLAGGED_SHARE * sum(counts.values()) and len(flags) <= _MOST_FLAGS
    return sorted(flags) if are_footnotes and not _stars_hide_digits(probe) else []


def _stars_hide_digits(texts: list[str]) -> bool:
    """Whether stars stand for hidden digits, as in 941** beside 94107."""
    are_codes = len(set(map(len, texts))) == 1 and all(text.rstrip("*").isdigit() for text in texts)
    return are_codes and any(text.endswith("*") for text in texts)


def are_of_one_size(numbers: Mapping[str, Any], figures: Mapping[str, str]) -> bool:
    """Whether the flagged numbers are about as large as the others. Beside 950000, the b in 1.2 b is for billions."""
    sizes: dict[bool, list[float]] = {True: [], False: []}
    for text, number in numbers.items():
        sizes[figures[text] == text].append(float(abs(number)))
    bare, flagged = sizes[True], sizes[False]
    return not (bare and flagged) or min(bare) <= _FAR_SMALLER * (max(flagged) + 1)


def _usual_unit(numbers: list[re.Match[str]]) -> str | None:
    """The commonest unit, if about half the numbers have one. Beside 2kg, though, 500 may be grams."""
    units = Counter(filter(None, (match["before"] or match["after"] for match in numbers)))
    if not units or 2 * units.total() < len(numbers) - 1:
        return None
    [(unit, _)] = units.most_common(1)
    is_sure = re.fullmatch(UNIT, unit) or all(match["after"] or match[0] == "0" for match in numbers)
    return unit if is_sure else None


def which_side(numbers: list[re.Match[str]], answers: Answers) -> Ambiguity | None:
    """A bank and its customer see one amount from opposite sides. A bare one is taken as it is written."""
    if answers.negative or not (sides := _sides(numbers)):
        return None
    example = next(match for match in numbers if match["side"])
    has_bare = len(sides) == 1 and not all(match["side"] for match in numbers)
    choices = [
        (f"{side} is below zero", {"negative": side}) for side in (sides if has_bare else ("DR", "CR"))
    ]
    return Ambiguity(f"Which sign has {example[0]}?", [*choices, ("keep them as written", {"type": "text"})])


def _sides(numbers: list[re.Match[str]]) -> list[str]:
    return sorted({match["side"].upper() for match in numbers if match["side"]}, reverse=True)
