from faxe import Faxe


class Hold(Faxe):
    @staticmethod
    def options():
        return [("size", "integer")]

    def init(self, args):
        self.size, self.held = args["size"], []

    def handle_point(self, point):
        self.held.append(point["data"])
        if len(self.held) == self.size:
            self.emit(self.held)
            self.held = []
