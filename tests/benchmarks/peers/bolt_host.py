"""API Gateway and Lambda for `bolt_app`, on the socket that it is handed.

Invocations are threads of this process. For a lazy listener with a cold start of its own, run a second one.
"""

import json
import os
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from bolt_app import handler

CONTEXT = SimpleNamespace(function_name="bolt", invoked_function_arn="bolt", aws_request_id="", log_stream_name="")


class Requests(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path.endswith("/invocations"):
            self.answer(202)
            time.sleep(float(os.environ["QUEUE_HOP"]))  # Lambda queues an asynchronous invocation
            handler(json.loads(body), CONTEXT)
        else:
            event = {"requestContext": {"http": {"method": "POST"}}, "headers": dict(self.headers), "body": body}
            self.answer(handler(event, CONTEXT)["statusCode"])

    def answer(self, status):
        self.send_response_only(status)
        self.send_header("Content-Length", "0")
        self.end_headers()


server = ThreadingHTTPServer(("127.0.0.1", 0), Requests, bind_and_activate=False)
server.socket = socket.socket(fileno=int(sys.argv[1]))
threading.Thread(target=server.serve_forever, daemon=True).start()
print("started", flush=True)
sys.stdin.read()
