from faxe import Faxe, Point


class Tally(Faxe):
    def state_mode(self):
        return Faxe.STATE_MODE_EMIT

    def init(self, args=None):
        self.count = self.get_state_value("count", 0)

    def handle_point(self, point):
        self.count += 1
        self.emit(Point.value(point, "count", self.count))
