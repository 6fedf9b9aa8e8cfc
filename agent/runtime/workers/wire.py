"""What passes between the server and its workers: frames of data, then one frame with a message."""

import struct
from typing import BinaryIO

import msgspec

from agent.runtime.workers.messages import Answer, Job

FRAME = struct.Struct("!?Q")  # whether the frame holds the message, and the frame's length
ACTIVITY_BYTES = 512  # of memory shared with each worker, which names what it is running

BEGUN = ACTIVITY_BYTES - 1  # the byte of that memory which a worker sets when it takes up a job
PROGRESS = struct.Struct("d")  # the `time.monotonic` at which the worker last finished a batch of a request
PROGRESS_AT = BEGUN - PROGRESS.size
PRELOAD, FORK = b"p", b"f"  # the orders that the template takes

_pack = msgspec.msgpack.Encoder().encode
_unpack_job = msgspec.msgpack.Decoder(Job).decode
unpack_answer = msgspec.msgpack.Decoder(Answer).decode


def frames_of(job: Job, body: list[bytes]) -> list[bytes]:
    packed = _pack(job)
    return [FRAME.pack(False, sum(map(len, body))), *body, FRAME.pack(True, len(packed)), packed]


def send_data(stream: BinaryIO, data: bytes | memoryview) -> None:
    stream.write(FRAME.pack(False, len(data)))
    stream.write(data)


def send_message(stream: BinaryIO, message: Answer) -> None:
    packed = _pack(message)
    stream.write(FRAME.pack(True, len(packed)) + packed)
    stream.flush()


def receive(stream: BinaryIO) -> tuple[Job, bytes] | None:
    """The next job and its body, or None when the server has gone."""
    body = b""
    while len(head := stream.read(FRAME.size)) == FRAME.size:
        is_message, length = FRAME.unpack(head)
        if is_message:
            return _unpack_job(stream.read(length)), body
        body = stream.read(length)
    return None
