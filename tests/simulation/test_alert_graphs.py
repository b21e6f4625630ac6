"""The graph on a CloudWatch alarm's card."""

import json

import pytest

from tests.simulation.alerting import AlertWorld
from tests.support.alerts import alarm_event, rate
from threadwire.core.triggers.records import AlertState

ALARMS = {"type": "alert", "source": "cloudwatch"}


class GraphWorld(AlertWorld):
    def __init__(self, trigger=ALARMS, *, seconds=0.5, fails=False):
        self.widgets, self._seconds, self._fails = [], seconds, fails
        super().__init__(trigger)

    def fire(self, name="payments-5xx", state="ALARM", wait=10):
        self.alarm(alarm_event(name, state, at=self.clock.now), wait)

    def _services(self):
        services = super()._services()

        def draw(widget, region, patience):
            self.widgets.append(widget)
            services.runtime.sleep(self._seconds)
            if self._fails:
                raise TimeoutError
            return self.draw_graph(widget, region, patience)

        services.draw_graph = draw
        return services


def shown(card):
    """Its state, and how many graphs it has."""
    return card.visible_text[0], sum(block["type"] == "image" for block in card.blocks)


def test_the_card_gets_its_metric_with_the_threshold_and_keeps_it_when_it_resolves():
    with GraphWorld() as world:
        event = alarm_event(at=world.clock.now)
        event["detail"]["state"]["reasonData"] = json.dumps({"threshold": 5.0})
        for _ in range(2):
            world.alarm(event)
        [card], [widget] = world.cards(), world.widgets
        assert widget["metrics"] == [
            ["AWS/ApiGateway", "5XXError", "ApiName", "payments", {"stat": "Sum", "period": 60}]
        ]
        assert (widget["region"], widget["start"]) == ("eu-west-1", "2027-01-15T05:00:00.000Z")
        assert widget["annotations"]["horizontal"][0]["value"] == 5
        assert shown(card) == ("🔴", 1)
        assert [state.ungraphed_card for state in world.store.scan([AlertState], "state")] == [None]
        world.fire(state="OK")
        assert (shown(card), len(world.widgets)) == (("✅", 1), 1)


def test_an_alarm_on_an_expression_shows_only_what_it_watches():
    with GraphWorld() as world:
        event = alarm_event(at=world.clock.now)
        queries = event["detail"]["configuration"]["metrics"]
        queries[0]["returnData"] = False
        queries.append({"id": "e", "expression": "m / 60", "returnData": True})
        world.alarm(event)
        metric, expression = world.widgets[0]["metrics"]
        assert (metric[-1]["id"], metric[-1]["visible"]) == ("m", False)
        assert expression == [{"id": "e", "visible": True, "expression": "m / 60"}]


@pytest.mark.parametrize("case", ["composite", "unknown shape", "another account"])
def test_an_alarm_that_cannot_be_drawn_has_its_card_all_the_same(case):
    account = "210987654321" if case == "another account" else "123456789012"
    with GraphWorld(ALARMS | {"alarms": {"accounts": [account]}}) as world:
        event = alarm_event(at=world.clock.now, account=account)
        if case != "another account":
            event["detail"]["configuration"] = {"metrics": [{"id": "q"}]} if case == "unknown shape" else {}
        world.alarm(event)
        assert (list(map(shown, world.cards())), world.widgets, len(world.prompts)) == ([("🔴", 0)], [], 1)


def test_a_graph_that_hangs_and_fails_delays_no_card_and_no_investigation():
    def waits(**options):
        with GraphWorld(ALARMS | {"limits": rate()}, **options) as world:
            fired = []
            for number in range(12):
                fired.append(world.clock.now)
                world.fire(f"alarm-{number}", wait=2)
            cards = [float(card.ts) - at for card, at in zip(world.cards(), fired, strict=True)]
            runs = [run.started_at - at for run, at in zip(world.agent.runs, fired, strict=True)]
            world.settle()
            assert not any(state.ungraphed_card for state in world.store.scan([AlertState], "state"))
            return max(cards), max(runs), sum(shown(card)[1] for card in world.cards())

    card, run, graphs = waits()
    assert graphs == 12
    assert waits(seconds=10, fails=True) == (pytest.approx(card, abs=0.05), pytest.approx(run, abs=0.05), 0)


def test_an_upload_that_slack_refuses_leaves_the_card_as_it_is():
    with GraphWorld() as world:
        world.slack.fail_next("files.getUploadURLExternal", "file_uploads_disabled")
        world.fire()
        assert list(map(shown, world.cards())) == [("🔴", 0)]


def test_a_graph_that_comes_late_undoes_neither_a_resolve_nor_a_press():
    with GraphWorld(ALARMS | {"limits": rate(runs=1)}, seconds=8) as world:
        world.fire("first", wait=2)
        world.fire("second", wait=2)
        first, second = world.cards()
        world.fire("first", "OK", wait=1)
        world.slack.press(second, second.buttons[0])
        world.run(30)
        assert (shown(first), shown(second), second.buttons) == (("✅", 1), ("🔴", 1), [])
