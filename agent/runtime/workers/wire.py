"""What passes between the server and its workers: frames of data, then one frame with a message."""

import struct
from typing import Any, BinaryIO

import msgspec

from agent.errors import AgentError

FRAME = struct.Struct("!?Q")  # whether it is the message, and its length
ACTIVITY_BYTES = 512  # of memory shared with each worker, which names what it is running

BEGUN = ACTIVITY_BYTES - 1  # the byte of it that a worker sets when it takes up a job

pack = msgspec.msgpack.Encoder().encode
unpack = msgspec.msgpack.Decoder().decode


class Refusal(AgentError):
    """An error whose status does not follow from its class, such as one that a worker reported."""

    def __init__(self, status: int, title: str, *problems: str) -> None:
        super().__init__(*problems)
        self.status, self.title = status, title


def internal_error() -> Refusal:
    return Refusal(500, "Internal error", "The agent failed. Its log has the place, under this request's id.")


def problem(error: AgentError) -> dict[str, Any]:
    texts = [text.encode(errors="backslashreplace").decode() for text in error.problems]
    return {"problem": [error.status, error.title, *texts]}


def send_data(stream: BinaryIO, data: bytes | memoryview) -> None:
    stream.write(FRAME.pack(False, len(data)))
    stream.write(data)


def send_message(stream: BinaryIO, message: dict[str, Any]) -> None:
    packed = pack(message)
    stream.write(FRAME.pack(True, len(packed)) + packed)
    stream.flush()


def receive(stream: BinaryIO) -> tuple[dict[str, Any], bytes] | None:
    """A job and its body. None when the server has gone."""
    body = b""
    while len(head := stream.read(FRAME.size)) == FRAME.size:
        is_message, length = FRAME.unpack(head)
        if is_message:
            return unpack(stream.read(length)), body
        body = stream.read(length)
    return None
