"""TLS and SASL PLAIN in front of the mock cluster, which has neither."""

import socket
import socketserver
import ssl
import struct
import threading
from contextlib import contextmanager, suppress

SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 17, 18, 36
AUTHENTICATION_FAILED = 58


def read_frame(stream):
    head = stream.read(4)
    return stream.read(int.from_bytes(head)) if len(head) == 4 else b""


def framed(data):
    return len(data).to_bytes(4) + data


def with_sasl(reply, version):
    """An ApiVersions reply that also lists the two requests of SASL."""
    added = [struct.pack(">hhh", SASL_HANDSHAKE, 0, 1), struct.pack(">hhh", SASL_AUTHENTICATE, 0, 0)]
    if reply[4:6] != b"\0\0":
        return reply
    if version >= 3:
        return reply[:6] + bytes([reply[6] + 2]) + b"\0".join([*added, b""]) + reply[7:]
    return reply[:6] + (int.from_bytes(reply[6:10]) + 2).to_bytes(4) + b"".join(added) + reply[10:]


@contextmanager
def door(inner_port, certificate, login):
    """Gives its port. The cluster's own address is replaced in its replies, so that no client goes round it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(("127.0.0.1", inner_port)) as self.inner,
                outer.makefile("rb") as requests,
                self.inner.makefile("rb") as self.replies,
            ):
                self.is_known = False
                while (request := read_frame(requests)) and (reply := self.answer(request)):
                    outer.sendall(framed(reply))

        def answer(self, request):
            (kind, version), number = struct.unpack_from(">hh", request), request[4:8]
            if kind == SASL_HANDSHAKE:
                return number + struct.pack(">hih", 0, 1, 5) + b"PLAIN"
            if kind == SASL_AUTHENTICATE:
                self.is_known = request.endswith(b"\0" + "\0".join(login).encode())
                return (
                    number
                    + struct.pack(">hh", 0 if self.is_known else AUTHENTICATION_FAILED, 7)
                    + b"unknown"
                    + bytes(4)
                )
            if kind != API_VERSIONS and not self.is_known:
                return None
            self.inner.sendall(framed(request))
            reply = read_frame(self.replies)
            own, ours = (b"127.0.0.1" + port.to_bytes(4) for port in (inner_port, server.server_address[1]))
            return with_sasl(reply, version) if kind == API_VERSIONS else reply.replace(own, ours)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
