"""Files through the real handlers, between Slack's stand-in over HTTP and real A2A servers."""

from tests.cases.agents.harness import CHART, CSV_CHUNKS, seen
from tests.support.agents import adk_agent, sdk1_agent, shared, strands_agent
from tests.support.pictures import screenshot
from tests.support.sandbox import running_sandbox


def test_a_screenshot_reaches_the_model_and_an_agents_files_reach_the_thread():
    shot = screenshot(2_000_000)
    with running_sandbox(shared(sdk1_agent)) as box:
        thread = box.mention("draw")
        files = thread.wait_for(lambda: [file for each in thread.answers for file in each.extras.get("files", ())])
        uploaded = [(file["name"], box.slack.file_bytes[file["id"]]) for file in files]
        assert uploaded == [("chart.png", CHART), ("hosts.csv", b"".join(CSV_CHUNKS))]
        for agent, kind in [(shared(adk_agent, "stream"), "image/png"), (shared(strands_agent), "png")]:
            box.configure(agent)
            box.mention("look", files=[box.slack.file("shot.png", shot)]).wait_for_answer(seen(kind, shot))
