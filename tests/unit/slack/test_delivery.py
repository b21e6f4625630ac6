"""The calls that bring a post into being, planned by the core and made against the Slack stand-in."""

import json

import pytest

from threadwire.core.agents.messages import Pause, ToolRequest
from threadwire.core.agents.output import Step
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.chat.content import Notice, PausePrompt, ReplyView
from threadwire.core.chat.ids import ThreadId
from threadwire.core.slack import delivery, recovery
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.methods import APPEND, DELETE, POST, SHARE, STAGE, START, STOP, UPDATE
from threadwire.core.thread.posts import Post, Stage
from threadwire.core.thread.publisher import Recipient, Undeliverable
from threadwire_sandbox.slack import CHANNEL, ENGINEER, TEAM, Workspace
from threadwire_sandbox.slack.blocks import text_units


class Bench:
    def __init__(self, **fields):
        self.now = 1000.0
        self.slack = Workspace(lambda: self.now, rate_limits=False)
        self.root = self.slack.mention("hello").ts
        thread = ThreadId.of(CHANNEL, self.root)
        self.post = Post(thread=thread, id="t.0", at=self.now, correlation_id="", after_ts=self.root, **fields)
        self.refuse = lambda call: None  # the code with which Slack is to refuse a call

    def deliver(self, view=None, *, most=500, **options):
        """The methods that were called."""
        target, methods = delivery.Target(self.post, view, **options), []
        while len(methods) < most and (call := delivery.next_call(target, self.now)):
            methods.append(call.method)
            answer = {"error": code} if (code := self.refuse(call)) else self._call(call)
            if "error" in answer:
                delivery.refused(target, call, SlackError.of(answer), self.now)
            else:
                delivery.succeeded(self.post, call, answer.get("ts", ""), self.now)
                self.post.had_text |= bool(view and view.text)
        return methods

    def _call(self, call):
        if call.method != STAGE:
            return self.slack.call(call.method, call.arguments)
        content = call.arguments["file"].content
        slot = self.slack.call(STAGE, {"filename": call.arguments["filename"], "length": len(content)})
        self.slack.upload(slot["upload_url"], content)
        return {"ts": slot["file_id"]}

    def close(self):
        self.post.move_to(Stage.PENDING)
        self.post.at = self.now

    def crash(self, stored):
        self.post = stored
        recovery.adopt(stored, [message.wire() for message in self.shown], set(), self.now)

    @property
    def shown(self):
        return self.slack.answers(CHANNEL, self.root)

    @property
    def everything(self):
        files = [file["content"] for file in self.slack.files.values()]
        return "\n".join([*(message.visible_text for message in self.shown), *files])


def sent(call):
    return call.arguments["file"].content.decode() if call.method == STAGE else str(call.arguments)


def reply(text="", **fields):
    return ReplyView(ref="r", text=text, **{"running": False} | fields)


def approval(arguments, **fields):
    pause = Pause(dialect="kagent", tools=(ToolRequest(id="1", name="apply", arguments=arguments),))
    return PausePrompt(pause=pause, ref="p", **fields)


ASKER = Recipient(ENGINEER, TEAM)
ITEMS = [f"- item{number}: `svc` has some latency in this region" for number in range(140)]
STEPS = tuple(Step(id=str(n), name="search", arguments="a" * 100, result="b" * 250, state="done") for n in range(15))


def test_what_slack_already_shows_costs_no_call():
    bench = Bench(content=Notice(sentence="Hello."))
    assert (bench.deliver(), bench.deliver()) == ([POST], [])


def test_a_stream_grows_and_ends_in_an_edit():
    bench = Bench(is_open=True)
    assert bench.deliver(reply("One ", running=True), recipient=ASKER) == [START]
    assert bench.deliver(reply("One two ", running=True)) == [APPEND]
    bench.close()
    assert bench.deliver(reply("One two three", asker=ENGINEER)) == [STOP, UPDATE]
    assert bench.everything == "One two three"


def test_a_stream_is_stopped_before_slack_would_end_it():
    bench = Bench(is_open=True)
    bench.deliver(reply("One ", running=True), recipient=ASKER)
    bench.now += limits.STREAM_AGE
    assert bench.deliver(reply("One two ", running=True)) == [STOP, UPDATE]


def test_messages_that_a_shorter_answer_does_not_need_are_deleted():
    bench = Bench(is_open=True)
    assert bench.deliver(reply("word " * 3000, running=True)) == [POST, POST]
    bench.close()
    assert bench.deliver(reply("Short.")) == [UPDATE, DELETE]


@pytest.mark.parametrize(
    ("first", "wait", "asker", "methods"),
    [
        ("", limits.FIRST_TEXT_UNNOTICED_AFTER, ENGINEER, [UPDATE]),
        ("", limits.FIRST_TEXT_UNNOTICED_AFTER + 1, ENGINEER, [POST, DELETE]),
        ("Looking.", limits.EDIT_UNNOTICED_AFTER, ENGINEER, [UPDATE]),
        ("Looking.", limits.EDIT_UNNOTICED_AFTER + 1, ENGINEER, [POST, DELETE]),
        ("", limits.HOUR, "", [UPDATE]),
    ],
)
def test_an_answer_is_posted_anew_once_its_asker_has_looked_away(first, wait, asker, methods):
    bench = Bench(is_open=True)
    bench.deliver(reply(first, running=True, working=True))
    bench.now += wait
    bench.close()
    assert bench.deliver(reply("Found it.", asker=asker)) == methods
    assert bench.everything == "Found it."


@pytest.mark.parametrize(("most", "messages", "files"), [(11_000, 1, 0), (8000, 1, 0), (4000, 3, 0), (500, 2, 1)])
def test_after_a_refusal_of_size_slack_is_sent_less(most, messages, files):
    bench = Bench()
    bench.refuse = lambda call: text_units(call.arguments.get("blocks")) > most and "msg_blocks_too_long"
    bench.deliver(reply("\n".join(ITEMS), steps=STEPS))
    assert [line for line in bench.everything.splitlines() if "item" in line] == ITEMS
    assert (len(bench.shown), len(bench.slack.files)) == (messages, files)


def test_a_refusal_that_points_at_the_steps_costs_the_answer_no_formatting():
    bench = Bench()
    target = delivery.Target(bench.post, reply("**Found** it.", steps=STEPS))
    refusal = SlackError("invalid_blocks", details="must be a valid enum value [json-pointer:/blocks/0/tasks/1/status]")
    delivery.refused(target, delivery.next_call(target, 0), refusal, 0)
    bench.deliver(target.view)
    assert (bench.shown[0].markdown, bench.shown[0].cards) == ("**Found** it.", [])


def test_with_files_refused_too_the_answer_is_in_small_messages():
    bench = Bench()
    bench.refuse = lambda call: (
        "file_uploads_disabled"
        if call.method == STAGE
        else text_units(call.arguments.get("blocks")) > 4000 and "msg_too_long"
    )
    bench.deliver(reply("\n".join(ITEMS * 4)))
    assert [line for line in bench.everything.splitlines() if "item" in line] == ITEMS * 4


def test_text_that_slack_refuses_in_any_message_arrives_as_a_file():
    bench = Bench()
    bench.refuse = lambda call: call.method != STAGE and "poison" in str(call.arguments) and "invalid_blocks"
    bench.deliver(reply("Some poison."))
    assert bench.everything.startswith("The answer is in the attached file.") and bench.everything.endswith("poison.")


def test_an_answer_that_slack_refuses_in_every_form_becomes_an_apology():
    bench = Bench()
    bench.refuse = lambda call: "poison" in sent(call) and "invalid_blocks"
    bench.deliver(reply("Some poison."))
    assert bench.everything == sentences.UNDELIVERABLE


def test_a_message_that_cannot_be_edited_is_posted_anew():
    bench = Bench(is_open=True)
    bench.deliver(reply("One", running=True))
    bench.close()
    bench.refuse = lambda call: call.method == UPDATE and "edit_window_closed"
    assert bench.deliver(reply("One two")) == [UPDATE, POST, DELETE]


def test_in_a_thread_that_is_gone_messages_are_finished_and_none_is_added():
    bench = Bench(is_open=True)
    bench.deliver(reply("One", running=True))
    bench.close()
    assert bench.deliver(reply("word " * 20_000), may_post=False) == [UPDATE]


ARGUMENTS = json.dumps({"manifest": [f"line {number}" for number in range(1500)]}, indent=1)


def test_long_arguments_are_in_the_thread_before_approve_is():
    bench = Bench(content=approval(ARGUMENTS))
    assert bench.deliver() == [STAGE, SHARE, POST]
    assert ARGUMENTS in bench.everything and [button.label for button in bench.shown[-1].buttons] == ["Approve", "Deny"]
    bench.post = bench.post.model_copy(update={"content": approval(ARGUMENTS, ending="Denied."), "file_sent": False})
    assert bench.deliver() == [UPDATE]


@pytest.mark.parametrize("crash_after", [2, 4])
def test_without_files_they_come_in_messages_each_once_despite_a_crash(crash_after):
    bench = Bench(content=approval(ARGUMENTS))
    bench.refuse = lambda call: call.method == STAGE and "file_uploads_disabled"
    stored = bench.post.model_copy(deep=True)
    bench.deliver(most=crash_after)
    assert not any(message.buttons for message in bench.shown)
    bench.crash(stored)
    bench.deliver()
    *preface, prompt = bench.shown
    assert "".join(message.visible_text.split("\n", 2)[2] for message in preface) == ARGUMENTS
    assert prompt.buttons


def test_a_prompt_whose_arguments_cannot_be_shown_never_offers_approve():
    bench = Bench(content=approval(ARGUMENTS))
    bench.refuse = lambda call: "line 1499" in sent(call) and "invalid_arguments"
    with pytest.raises(Undeliverable):
        bench.deliver()
    assert not any(message.buttons for message in bench.shown)


def test_after_a_crash_what_was_posted_is_found_and_a_double_is_deleted():
    bench, view = Bench(), reply("word " * 3000)
    stored = bench.post.model_copy(deep=True)
    bench.deliver(view, most=1)
    bench.post = stored.model_copy(deep=True)
    bench.deliver(view, most=1)
    bench.crash(stored)
    assert bench.deliver(view) == [POST, DELETE]
    assert bench.everything.split() == ["word"] * 3000


def test_only_the_posts_of_a_gone_thread_are_taken_for_strays():
    bench, card = Bench(content=Notice(sentence="Hello."), note="same"), Bench(content=Notice(sentence="Card."))
    bench.slack.delete(CHANNEL, bench.root)
    bench.deliver()
    card.slack, card.post.thread, card.post.note = bench.slack, ThreadId.of(CHANNEL, "alerts"), "same"
    card.deliver()
    stray, _ = tops = bench.slack.roots(CHANNEL)
    recovery.collect_strays(bench.post, [message.wire() for message in tops])
    assert (bench.post.surplus, bench.post.parts) == ([stray.ts], [])


def test_a_post_cannot_open_again():
    with pytest.raises(ValueError, match="from PENDING to OPEN"):
        Bench().post.move_to(Stage.OPEN)
