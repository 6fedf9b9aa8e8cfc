"""A stand-in for a chat's webhook. It prints the body of each request to the port that you give."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        print(body.decode().strip(), flush=True)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        """Prints nothing, so that the output holds only the bodies."""


HTTPServer(("127.0.0.1", int(sys.argv[1])), Webhook).serve_forever()
