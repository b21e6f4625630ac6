"""The incident on a hosted Agent with default settings. It runs from this checkout, and from the first release's."""

import json

import incident

from tests.support.hosted import Hosted, agent, tool
from tests.support.http_stub import Response, stub

with stub(lambda request: Response(200, incident.result(json.loads(request.body)["host"]).encode())) as server:
    helper = agent(
        model={"name": incident.MODEL, "promptCache": True},
        guidance=f"{incident.GUIDANCE} Use {', '.join(f'@{name}' for name in incident.TOOLS)}.",
        knowledge={"runbooks": "runbooks"},
    )
    tools = [
        tool(name, server.url, "POST", description=description, inputSchema=incident.HOST, readOnly=True)
        for name, description in incident.TOOLS.items()
    ]
    hosted = Hosted(helper, *tools, files={f"runbooks/{name}": text for name, text in incident.RUNBOOKS.items()})
    began = 60 - hosted.runtime.now() % 900  # a minute into a quarter of an hour, so that every run is the same
    for turn in incident.TURNS:
        hosted.runtime.ahead = began + 60 * turn.minute
        assert hosted.ask(turn.words).state == "completed"
