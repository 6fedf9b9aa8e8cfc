"""A feed's end in its worker: the output, and the places for its failures."""

from agent.connectors.contract import Messages, Unavailable
from agent.connectors.known import open_output, shown_name
from agent.runtime.destination import ErrorsTarget
from agent.runtime.feeds.carrier import Carrier, Task
from agent.runtime.feeds.feed import Feed
from agent.runtime.inputs import Leftovers
from agent.runtime.workers.messages import Carried


class FeedWork:
    def __init__(self, feed: Feed) -> None:
        self._errors = ErrorsTarget(feed.errors, is_private=True)
        self._last_resort = ErrorsTarget(feed.last_resort, is_private=True)
        self._cannot_wait = False
        name = shown_name(feed.input) if feed.input else f"/feeds/{feed.name}"
        self._carrier = Carrier(name, feed.field, open_output(feed.output, is_endless=True), self._keep)

    def carry(self, task: Task, first_wanted: int | None) -> Carried:
        self._cannot_wait = isinstance(task.delivery, Messages) and task.delivery.is_given_up
        return self._carrier.carry(task, first_wanted)

    def _keep(self, leftovers: Leftovers) -> None:
        try:
            homeless = [leftovers.errors[place] for place in self._errors.add(leftovers.errors)]
        except Unavailable:
            if not self._cannot_wait:
                raise
            homeless = leftovers.errors
        self._last_resort.add(homeless)
