#!/usr/bin/env python3
"""Prints the webhooks that it receives, for trying things out.

    python3 receiver.py 9000
"""
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        print(f"{self.headers['Duewheel-Job']}: {body.decode(errors='replace')}", flush=True)
        lease = self.headers["Duewheel-Lease"]
        if lease:
            print(f"its lease is {lease}", flush=True)
        self.send_response(202 if lease else 200)
        self.end_headers()
        self.wfile.write(b"thanks\n")

    do_GET = do_POST


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
