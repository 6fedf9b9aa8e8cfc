"""A step at its place in a pipeline, with the steps of its branches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agent.pipeline.step import Entry, Step


class Placed(NamedTuple):
    number: str
    """`3` for the third step, and `3.2.1` for the first step in its second branch."""
    step: Step
    entry: Entry
    branches: Sequence[list["Placed"]] = ()

    @property
    def steps(self) -> list[Step]:
        """The step, and all the steps in its branches."""
        return [each.step for each in walk([self])]

    @property
    def is_for_all(self) -> bool:
        """Whether the step gets every event, being in no branch and having no `when`."""
        return "." not in self.number and self.step.when is None


def walk(steps: Iterable[Placed]) -> Iterator[Placed]:
    for placed in steps:
        yield placed
        for branch in placed.branches:
            yield from walk(branch)


def order_of(number: str) -> list[int]:
    return list(map(int, number.split(".")))
