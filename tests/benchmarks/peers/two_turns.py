"""Two turns with a tool, 20 minutes apart, on each model that it is given. It also runs from the first release."""

import json
import sys

from tests.support.hosted import HOST, Hosted, agent, tool
from tests.support.http_stub import Response, stub


def outcome(model, url):
    try:
        hosted = Hosted(agent(model=model, guidance="Use @disk-use."), tool("disk-use", url, **READS))
    except Exception as error:
        if type(error).__name__ != "ConfigError":
            raise
        return "cannot be configured"
    for turn in (1, 2):
        if hosted.ask("disks?").state != "completed":
            return f"turn {turn} fails"
        hosted.runtime.ahead += 20 * 60
    return "passes"


READS = {"readOnly": True, "inputSchema": HOST}
with stub(lambda _: Response(200, b"93% full")) as server:
    print(json.dumps({name: outcome(model, server.url) for name, model in json.load(sys.stdin).items()}))
