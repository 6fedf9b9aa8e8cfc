from collections import Counter

from faxe import Faxe


class Totals(Faxe):
    def init(self, args):
        self.by_part = Counter()

    def handle_point(self, point):
        event = point["data"]
        self.by_part[event["part"]] += event["weight"]
        self.emit(event | {"total": self.by_part[event["part"]]})
