"""A limit on how much may be set aside that could be records, merely because the sample had the like."""

from typing import Annotated, Any

from pydantic import Field as Option

from agent.errors import Misfit

MostSetAside = Annotated[
    int | None,
    Option(
        ge=0,
        description="How many items of an `envelope`, or rows of `other_tables`, may be set aside in succession.",
    ),
]

_TIMES_THE_SAMPLE, _LEAST = 4, 50


class SetAsideBound:
    def __init__(self, most: int | None, shown: dict[str, Any]) -> None:
        """`shown` is `Reader.shown`. The bound notes in it the limit that a source would need for this input."""
        self.most, self._shown = most, shown

    def allows(self, count: int) -> bool:
        """Whether `count` items may be set aside with no record between them."""
        needed = max(_LEAST, _TIMES_THE_SAMPLE * count)
        self._shown["most_set_aside"] = max(self._shown.get("most_set_aside", 0), needed)
        return self.most is None or count <= self.most

    def fault(self, what: str, stand_in: str) -> Misfit:
        return Misfit.about(
            what,
            stand_in,
            f"has grown past {self.most:,}, far more than in the sample, and may hold the records. "
            "If it does not, raise the source's most_set_aside",
        )
