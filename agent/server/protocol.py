"""HTTP/1.1 for a client that offers to upgrade, as Java's and `curl --http2` do."""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class WithoutUpgrades(HttpToolsProtocol):
    """The parser takes all that follows an offer to upgrade for another protocol, and so skips the body.

    A server may ignore the offer (RFC 9110, section 7.8), so the request is parsed again without it.
    """

    def _should_upgrade(self) -> bool:
        """While this is true, the base class does not start on the request."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserError:
                return self.send_400_response("Invalid HTTP request received.")
            except httptools.HttpParserUpgrade as offer:
                if not self._should_upgrade():
                    return None  # CONNECT, which is being refused
                data = self._head_without_offer() + data[offer.args[0] :]

    def _head_without_offer(self) -> bytes:
        start = b"%s %s HTTP/%s" % (
            self.parser.get_method(),
            self.url,
            self.parser.get_http_version().encode(),
        )
        headers = [name + b": " + value for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])
