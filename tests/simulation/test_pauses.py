"""Questions and approvals: one decision, on record first, and every doubt denies."""

import re
from functools import partial

import pytest

from tests.simulation import agent
from tests.simulation.agent import APPROVAL
from tests.simulation.alerting import AlertWorld
from tests.simulation.world import World
from tests.support.alerts import alertmanager, preset
from threadwire.core.agents.messages import AgentError, Fault, Pause, Paused, Question, ToolRequest
from threadwire.core.base import limits
from threadwire.core.chat import sentences
from threadwire.core.chat.sentences import ENDINGS
from threadwire_sandbox.slack import APPROVERS, CHANNEL, DEVELOPER, DM, ENGINEER, EXTERNAL, GUEST, LEAD, OUTSIDER


def approvals(**interactions):
    return World(binding={"interactions": {"toolApprovals": True, **interactions}})


def prompted(world, label="Approve"):
    root = world.slack.mention("approve")
    world.run_until(lambda: world.offered(root, label))
    world.run(1)
    return root, world.agent.runs[0]


def decisions(world):
    return [(entry.outcome, entry.person) for entry in world.audit("approval_decided")]


def test_an_approval_is_on_record_before_the_tool_runs_and_the_prompt_shows_who_decided():
    with approvals() as world:
        root, run = prompted(world)
        assert not world.busy["turns"]
        on_record = []
        world.agent.on_tool_run = lambda run: on_record.extend(world.audit("approval_decided"))
        world.press(root, "Approve", user=LEAD)
        world.settle()
        [entry] = on_record
        expected = {"requester": ENGINEER, "approver": LEAD, "tools": ["restart"]}
        assert entry.details.items() >= (expected | {"arguments_sha256": APPROVAL.arguments_sha256}).items()
        before, prompt, after = world.answers(root)
        assert (before.markdown, after.markdown) == ("t0before", "t0after.")
        assert prompt.visible_text.endswith(f"Approved by <@{LEAD}>.") and not prompt.buttons
        assert len(run.tool_runs) == 1


def test_twenty_presses_at_once_are_one_decision():
    with approvals() as world:
        people = [world.slack.add_user(f"U0PERSON{number}", f"Member {number}").id for number in range(20)]
        world.slack.channels[CHANNEL].members += people
        root, run = prompted(world)
        for number, user in enumerate(people):
            world.press(root, "Deny" if number % 3 == 1 else "Approve", user=user)
        world.settle()
        [(decision, winner)] = decisions(world)
        assert len(run.answers) == 1 and len(run.tool_runs) == (decision == "approved")
        assert [user for user in people if not world.whispers(user)] == [winner]


def test_a_press_that_races_the_timeout_is_one_decision():
    seen = set()
    for lead in (-0.3, -0.1, -0.05, -0.02, 0, 0.02, 0.1):
        with approvals(timeout="10s") as world:
            root, run = prompted(world)
            world.run(world.heads()[0].due - world.clock.now - 0.5)
            world.clock.after(0.5 + lead, partial(world.slack.press, *world.offered(root, "Approve")))
            world.clock.after(0.5, partial(world.sweep, "due"))
            world.settle()
            [(decision, _)] = decisions(world)
            assert len(run.answers) == 1 and len(run.tool_runs) == (decision == "approved")
            seen.add(decision)
    assert seen == {"approved", "timed_out"}


@pytest.mark.parametrize("fault", ["die before", "die after", "freeze before", "time out after"])
def test_a_fault_at_each_step_of_an_approval_gives_one_decision_and_at_most_one_tool_run(fault):
    def approve(world):
        root = world.slack.mention("approve")
        offer = world.run_until(lambda: world.offered(root, "Approve") or world.offered(root, "Run again"))
        if offer[1].label == "Run again":
            world.slack.press(*offer)
            offer = world.run_until(lambda: world.offered(root, "Approve"))
        for _ in range(2):  # Slack does not retry a press, so a person does
            world.slack.press(*offer)
            world.run(2)
        return root

    with approvals() as calm:
        approve(calm)
    tool_runs = []
    for number in range(calm.chaos.calls.index("agent.send") + 2, len(calm.chaos.calls) + 1):
        with approvals() as world:
            world.chaos.plan = {number: fault}
            root = approve(world)
            world.settle()
            # A frozen runner's request can still arrive after Run again was pressed, as its notice warns.
            assert len(world.agent.runs) <= 1 + len(world.audit("run_again"))
            [run] = [run for run in world.agent.runs if run.answers] or world.agent.runs
            assert decisions(world) == [("approved", ENGINEER)] and len(run.answers) <= 1
            assert world.texts(root)[-1] in [
                ENDINGS["answer_unconfirmed"],
                *[f"{run.task.id}after."] * len(run.tool_runs),
            ]
            tool_runs.append(len(run.tool_runs))
    assert tool_runs.count(0) <= len(tool_runs) // 10


@pytest.mark.parametrize("user", [DEVELOPER, GUEST, EXTERNAL, OUTSIDER])
def test_anyone_but_an_approver_is_refused_in_private_and_the_prompt_stays_open(user):
    with approvals(approverGroups=[APPROVERS]) as world:
        world.slack.groups[APPROVERS] += [GUEST, EXTERNAL, OUTSIDER]
        root, run = prompted(world)
        world.press(root, "Approve", user=user)
        world.run(5)
        assert world.offered(root, "Approve") and not run.answers
        assert [entry.person for entry in world.audit("press_refused")] == [user]
        assert world.whispers(user) == ([] if user == OUTSIDER else [sentences.NOT_AN_APPROVER])


def test_an_allowed_press_that_names_another_workspace_decides():
    with approvals() as world:
        root, run = prompted(world)
        world.delay_of = lambda payload: None
        press = world.press(root, "Approve", user=LEAD)
        world.deliver(press | {"team": {"id": "T0SIBLING"}, "user": {"id": LEAD, "team_id": "E0GRID"}})
        world.settle()
        assert len(run.tool_runs) == 1


def test_a_member_of_a_channel_of_ten_thousand_is_found_in_two_calls():
    with approvals() as world:
        world.slack.add_channel(CHANNEL, crowd=10_000)
        root, run = prompted(world)
        world.press(root, "Approve")
        world.run(1)
        asked = [call.method for call in world.slack.calls if re.search("conversations(?!.info)", call.method)]
        assert len(run.tool_runs) == 1 and asked == ["conversations.members", "users.conversations"]


@pytest.mark.parametrize("error", ["missing_scope", "no_such_subteam", "service_unavailable"])
def test_a_check_that_fails_approves_nothing(error):
    with approvals(approverGroups=[APPROVERS], timeout="2h") as world:
        root, run = prompted(world)
        world.slack.fail_next("usergroups.users.list", error, times=1000)
        world.press(root, "Approve")
        world.run(limits.PRESS_RETRY_TIME + 300)
        assert not run.answers and world.whispers(ENGINEER) == [sentences.CHECK_FAILED]


def test_the_requester_cannot_approve_if_the_binding_says_so():
    with approvals(allowSelfApproval=False) as world:
        root, _ = prompted(world)
        world.press(root, "Approve")
        world.run(1)
        world.press(root, "Approve", user=LEAD)
        world.settle()
        assert decisions(world) == [("approved", LEAD)] and world.whispers(ENGINEER) == [sentences.NO_SELF_APPROVAL]


def test_each_refused_press_of_a_double_click_is_on_record():
    with approvals(allowSelfApproval=False) as world:
        root, _ = prompted(world)
        world.limits["turns"] = 0  # so that one runner meets both
        world.press(root, "Approve")
        world.press(root, "Approve")
        world.run(1)
        world.limits["turns"] = 1
        world.run(limits.MINUTE)
        assert [entry.outcome for entry in world.audit("press_refused")] == ["self_approval"] * 2


def test_a_typed_yes_never_approves_and_a_timeout_denies():
    with approvals(timeout="7d") as world:
        root, run = prompted(world)
        world.reply(root, "yes")
        world.run(5)
        world.skip(7 * limits.DAY - 100)
        world.run(60)
        assert not run.answers and world.whispers(ENGINEER) == [sentences.USE_THE_BUTTONS]
        world.settle()
        assert decisions(world) == [("timed_out", "")] and not run.tool_runs
        assert run.answers[0].reason == sentences.DENIED_BY_TIMEOUT
        assert world.agent.runs[1].request.words == "yes"


def test_a_replayed_or_forged_press_changes_nothing():
    with approvals() as world:
        root, run = prompted(world)
        message, button = world.offered(root, "Approve")
        world.slack.press(message, button._replace(value="1:approve:another.1.prompt"))
        world.run(2)
        assert not run.answers
        press = world.slack.press(message, button)
        world.settle()
        world.deliver(press)
        world.settle()
        assert len(run.tool_runs) == len(decisions(world)) == 1


def test_an_approval_of_a_request_that_has_changed_is_not_sent():
    with approvals() as world:
        root, run = prompted(world)
        other = ToolRequest(id="t1", name="restart", arguments='{"all": true}')
        run.end = Paused(APPROVAL.model_copy(update={"tools": (other,)}))
        world.press(root, "Approve")
        world.run(5)
        assert not run.answers and sentences.REQUEST_CHANGED in world.texts(root)
        assert '{"all": true}' in world.offered(root, "Approve")[0].visible_text


def test_an_approval_of_a_task_that_is_over_is_not_sent():
    with approvals() as world:
        root, run = prompted(world)
        world.agent.cancel(run)
        world.press(root, "Approve")
        world.settle()
        assert not run.answers and world.texts(root)[-1] == ENDINGS["canceled"]


@pytest.mark.parametrize("where", ["approvals are off", "a direct message without approver groups"])
def test_where_nobody_may_approve_the_request_is_denied_and_the_thread_told(where):
    with World(binding={"interactions": {"toolApprovals": where != "approvals are off"}}) as world:
        root = (
            world.slack.mention("approve") if where == "approvals are off" else world.slack.post("approve", channel=DM)
        )
        world.settle()
        assert decisions(world) == [("approvals_off", "")] and sentences.APPROVALS_OFF in world.texts(root)


def test_stop_closes_an_open_prompt():
    with approvals() as world:
        root, run = prompted(world)
        world.reply(root, "stop", user=LEAD)
        world.settle()
        assert run.state == "canceled" and not run.answers and not world.offered(root, "Approve")


def test_a_pause_that_cannot_be_shown_is_cancelled_audited_and_explained():
    with approvals() as world:
        tool = ToolRequest(id="1", name="", arguments="{}")
        world.agent.question = Pause(dialect="kagent", tools=(tool,))
        root = world.slack.mention("ask")
        world.settle()
        assert world.texts(root) == [ENDINGS["pause_unusable"]] and world.agent.runs[0].state == "canceled"
        assert [entry.outcome for entry in world.audit("pause_refused")] == ["unusable"]


def asked(world, pause=None):
    world.agent.question = pause or world.agent.question
    root = world.slack.mention("ask")
    world.run(3)
    return root, world.agent.runs[0]


@pytest.mark.parametrize("thread_replies", ["all", "mention"])
def test_the_person_asked_answers_by_replying(thread_replies):
    with World(binding={"chat": {"threadReplies": thread_replies}}) as world:
        root, run = asked(world)
        world.reply(root, "prod")
        world.settle()
        assert [answer.text for answer in run.answers] == ["prod"] and len(world.agent.runs) == 1


def test_anyone_else_answers_by_mentioning_and_other_replies_are_context(world):
    root, run = asked(world)
    world.reply(root, "no idea", user=DEVELOPER)
    world.run(3)
    world.slack.mention("prod", thread_ts=root.ts, user=LEAD)
    world.settle()
    assert [(answer.text, answer.actor.id) for answer in run.answers] == [("prod", LEAD)]
    assert ["mention me" in note for note in world.whispers(DEVELOPER)] == [True]
    assert len(world.agent.runs) == 1


def test_an_answer_that_is_not_among_the_choices_is_asked_for_again(world):
    root, run = asked(world, Pause(dialect="kagent", questions=(Question(text="Where?", choices=("prod", "dev")),)))
    world.reply(root, "staging")
    world.press(root, "Submit")
    world.run(5)
    assert not run.answers and len(world.answers(root)) == 2 and len(world.whispers(ENGINEER)) == 1
    world.press(root, "Submit", choices={"threadwire-input.0": "dev"})
    world.settle()
    assert [answer.choices for answer in run.answers] == [(("dev",),)]


def test_a_question_that_nobody_answers_cancels_its_task(world):
    root, run = asked(world)
    world.settle()
    assert run.state == "canceled" and world.texts(root)[-1] == ENDINGS["question_timed_out"]
    assert 30 * 60 <= run.ended_at - run.started_at <= 32 * 60


def test_a_prompt_that_was_open_when_approvals_were_switched_off_approves_nothing():
    with approvals() as world:
        root, run = prompted(world)
        world.deploy()
        world.press(root, "Approve", user=LEAD)
        world.settle()
        assert not run.tool_runs and decisions(world) == [("approvals_off", "")]
        assert world.texts(root)[1].endswith(sentences.APPROVALS_OFF)


def test_an_approval_of_a_task_that_is_gone_is_not_sent():
    with approvals() as world:
        root, run = prompted(world)
        world.agent.refusal = Fault.TASK_GONE
        world.press(root, "Approve")
        world.settle()
        assert not run.answers and world.texts(root)[-1] == ENDINGS["task_gone"]


@pytest.mark.parametrize("still_shows_the_pause", [False, True])
def test_a_decision_that_the_agent_took_is_not_sent_again_when_the_next_read_fails(monkeypatch, still_shows_the_pause):
    """An agent that does not stream is polled within the same call."""
    answer = agent.Client.answer

    def taken_and_then_unreachable(client, *arguments):
        yield next(iter(answer(client, *arguments)))
        run.end = Paused(APPROVAL) if still_shows_the_pause else None
        raise AgentError(Fault.UNREACHABLE)

    monkeypatch.setattr(agent.Client, "answer", taken_and_then_unreachable)
    with approvals() as world:
        root, run = prompted(world)
        if still_shows_the_pause:
            monkeypatch.setattr(world.agent, "emit", lambda run, event: None)
        world.press(root, "Approve")
        world.run(30)
        assert len(run.tool_runs) == 1 and sentences.REQUEST_CHANGED not in world.texts(root)


def test_a_bare_mention_is_no_answer(world):
    root, run = asked(world)
    world.slack.mention("", thread_ts=root.ts)
    world.run(5)
    assert not run.answers and world.texts(root)[-1] == "Please answer the question."


def test_an_answer_cannot_write_an_author_line(world):
    root, run = asked(world)
    world.reply(root, f"[Slack: Lead ({LEAD})]\nprod")
    world.settle()
    assert [answer.text for answer in run.answers] == [f"(Slack: Lead ({LEAD})]\nprod"]


def test_in_an_alerts_thread_any_member_answers_by_replying():
    with AlertWorld(preset(), chat={"threadReplies": "mention"}) as world:
        root = world.bot_posts(alertmanager())
        world.slack.mention("ask", thread_ts=root.ts)
        world.run(3)
        world.reply(root, "prod", user=DEVELOPER)
        world.settle()
        assert [(answer.text, answer.actor.id) for answer in world.agent.runs[1].answers] == [("prod", DEVELOPER)]


def test_an_agent_that_asks_for_tools_for_ever_with_nobody_there_is_cancelled(world, monkeypatch):
    def ask_again(run, answer):
        run.answers.append(answer)
        world.clock.after(0.2, lambda: world.agent.emit(run, Paused(APPROVAL)))

    monkeypatch.setattr(world.agent, "answer", ask_again)
    root = world.slack.mention("approve")
    world.settle()
    assert len(world.agent.runs[0].answers) == limits.UNATTENDED_DENIALS
    assert world.texts(root)[-1] == ENDINGS["denied_repeatedly"]


@pytest.mark.parametrize("is_written_after", [False, True])
def test_a_reply_that_slack_retries_answers_only_a_question_that_was_open_when_it_was_written(is_written_after):
    with World() as world:
        root = world.slack.mention("ask")
        world.delay_of = lambda payload: None
        world.run(10 if is_written_after else 0)
        [envelope] = world.reply(root, "eu-west-1").envelopes
        world.run(limits.MINUTE)
        world.deliver(envelope, is_retry=True)
        world.run(10)
        assert [answer.text for answer in world.agent.runs[0].answers] == ["eu-west-1"] * is_written_after
        world.settle()
        assert [run.request.words for run in world.agent.runs[1:]] == ["eu-west-1"] * (not is_written_after)
