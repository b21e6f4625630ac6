"""What Lambda's runtime does for a handler: import it, then pass it events. One line of JSON in, one out."""

import json
import logging
import sys
import time
from importlib import import_module


class Context:
    function_name = "edge"
    invoked_function_arn = "arn:aws:lambda:us-east-1:000000000000:function:edge"
    aws_request_id = log_stream_name = "benchmark"


results, sys.stdout = sys.stdout, sys.stderr  # a handler writes its log to standard output
logging.basicConfig(level=logging.WARNING)
handler = import_module(sys.argv[1]).handler
print("started", file=results, flush=True)
for line in sys.stdin:
    started = time.perf_counter()
    status = handler(json.loads(line), Context())["statusCode"]
    print(json.dumps([status, time.perf_counter() - started]), file=results, flush=True)
