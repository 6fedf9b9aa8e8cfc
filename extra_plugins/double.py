"""A node that doubles a number: @double().field('val').as('double_val')"""

from faxe import Faxe


class Double(Faxe):
    stateless = True

    @staticmethod
    def options():
        return [("field", "string"), ("as", "string", "double")]

    def init(self, args):
        self.field, self.target = args["field"], args["as"]

    def handle_point(self, point):
        self.emit(self.doubled(point["data"]))

    def handle_batch(self, points):
        self.emit([self.doubled(point["data"]) for point in points])

    def doubled(self, event):
        value = event.get(self.field)
        if isinstance(value, str | list | bool):
            raise TypeError(f"{self.field} is not a number; cast it first")
        if value is not None:
            if event.get(self.target) not in (None, value * 2):
                raise ValueError(f"the event has another value for {self.target}; set the option as")
            event[self.target] = value * 2
        return event
