"""An A2A task that stops in `auth-required`, with a link of the agent's own."""

import json

from tests.simulation.world import World
from threadwire.core.agents.messages import Ended, Named, Pause, Paused, SignIn, Snapshot, Task, Text
from threadwire_sandbox.slack import ENGINEER, LEAD

LINK = SignIn(url="https://sso.example.com/device?code=ABCD", host="sso.example.com", is_agents_own=True)
PAUSE = Pause(dialect="sign-in", request_id="m1", sign_in=LINK)
TASK = Task(id="t", context_id="c")
DONE = [Text("a", "Done as you."), Ended("completed")]


class Events(list):
    def close(self):
        pass


class Agent:
    picks_context = runs_unwatched = has_gone_on = is_cancelled = False

    def __init__(self):
        self.answers = []

    def send(self, request):
        return Events([Named(TASK), Paused(PAUSE)])

    def waiting_on(self, task):
        return None if self.has_gone_on else PAUSE

    def follow(self, task):
        return Events([Snapshot(()), *(DONE if self.has_gone_on else [Paused(PAUSE)])])

    def answer(self, task, pause, answer):
        self.answers.append(answer.text)
        return Events([Named(TASK), *DONE])

    def cancel(self, task):
        self.is_cancelled = True


class AskingWorld(World):
    def __init__(self):
        self.asking = Agent()
        super().__init__()

    def _services(self):
        services = super()._services()
        services.open_agent = lambda binding, conversation: self.asking
        return services


def test_only_the_asker_gets_the_link_and_a_task_that_goes_on_unasked_is_followed():
    with AskingWorld() as world:
        root = world.slack.mention("log in as me")
        world.run(200)
        [note] = world.slack.ephemerals
        assert (note.only_for, LINK.url in json.dumps(note.blocks), LINK.host in note.visible_text) == (
            ENGINEER,
            True,
            True,
        )
        assert LINK.host not in repr(world.answers(root))
        world.asking.has_gone_on = True
        world.run(90)
        assert (world.outcomes(), world.texts(root)[-1], world.asking.answers) == (["completed"], "Done as you.", [])


def test_a_task_that_waits_for_a_message_gets_only_the_askers():
    with AskingWorld() as world:
        root = world.slack.mention("log in as me")
        world.press(root, "Continue", user=LEAD)
        world.run(10)
        assert not world.asking.answers
        world.press(root, "Continue", user=ENGINEER)
        world.run(10)
        assert (world.outcomes(), len(world.asking.answers)) == (["completed"], 1)


def test_a_bots_turn_ends_since_nobody_could_sign_in():
    with AskingWorld() as world:
        world.slack.post_as_bot("<@U0THREADWIRE> log in", channel="C0PAYMENTS")
        world.settle()
        assert (world.outcomes(), world.asking.is_cancelled, world.slack.ephemerals) == (["auth_required"], True, [])
