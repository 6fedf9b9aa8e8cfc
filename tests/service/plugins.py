"""Plug-in source that several of these tests load."""

DOUBLE = """
from faxe import Faxe

class Double(Faxe):
    @staticmethod
    def options():
        return [(b"field", b"string"), (b"as", b"string", b"double")]

    def init(self, args):
        self.field, self.target = args[b"field"], args[b"as"]

    def handle_point(self, point):
        point["data"][self.target] = point["data"][self.field] * 2
        self.emit(point)

    def handle_batch(self, points):
        print("a batch has come")
        self.emit([point["data"] | {self.target: point["data"][self.field] * 2, "of": len(points)} for point in points])
"""

TALLY = """
import os, pathlib, time
from faxe import Faxe

class Tally(Faxe):
    seen = 0

    def handle_point(self, point):
        event = point["data"]
        if "crash" in event:
            os._exit(1)
        if "started" in event:
            pathlib.Path(event["started"]).touch()
        while "until" in event and not pathlib.Path(event["until"]).exists():
            time.sleep(0.01)
        self.seen += 1
        self.emit({"seen": self.seen})
"""

TICKETS = """
from agent.sdk import BaseSplitCounter, FieldTokenizer, Recognizer

class TicketDecoder(FieldTokenizer):
    def decode(self, value):
        return dict(zip(["queue", "number"], value.split("-")))

class Ticket(Recognizer):
    short_name, long_name, text_true = "ticket", "Ticket", "is a ticket"
    tokenizer = TicketDecoder

    def test(self, cell):
        while cell == "hang":
            pass
        return cell.startswith("OPS-")

class Arrow(BaseSplitCounter):
    short_name, long_name, text_true = "arrow", "Arrows", "has arrows"
    separator = "->"
"""
