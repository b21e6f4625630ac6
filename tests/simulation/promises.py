"""What must be true once a run has settled, judged by what Slack, the agent and the tables hold."""

import re
from collections import Counter
from itertools import pairwise

from threadwire.core.chat import sentences
from threadwire_sandbox.slack import ENGINEER, LEAD

LOST, RAN_TWICE, POSTED_TWICE = "messages lost", "agent runs doubled", "posts doubled"
OUT_OF_ORDER, SILENT, UNAPPROVED, LEFT_OVER = "out of order", "left silent", "tools run wrongly", "left behind"
UNASKED, UNHEARD, OUTDATED = "messages run unasked", "messages that the agent never saw", "outdated text sent"
STRAYED, HELD_UP, NOT_STOPPED = "posts outside their thread", "held up by another Binding", "not stopped in time"
PROMISES = (LOST, RAN_TWICE, UNASKED, POSTED_TWICE, OUT_OF_ORDER, SILENT, UNAPPROVED, LEFT_OVER)
PROMISES += (UNHEARD, OUTDATED, STRAYED, HELD_UP, NOT_STOPPED)
_UNSURE = ("lookup_incomplete", "stopped", "deleted", "answer_unconfirmed")


def broken_promises(world, people, approvals_on_record):
    audit = world.audit()
    for written in people.written:
        yield from _turns_of(world, written, audit)
        yield from _as_people_see_it(world, people, written, audit)
    for root in people.roots:
        if not people.exists(root):  # whatever was left to post had no place to go
            continue
        was_cut_short = any(one.is_deleted for one in people.written if one.root == root.ts)
        yield from _thread(world, root, [entry for entry in audit if entry.thread.endswith(root.ts)], was_cut_short)
    yield from _approvals(world, audit, approvals_on_record)
    if strays := [message for message in world.slack.messages.values() if message.ours and not message.thread_ts]:
        yield STRAYED, strays[0].visible_text[:30]
    if world.slack.notified:
        yield LEFT_OVER, f"notified {world.slack.notified}"
    for item in world.items():
        if item["kind"]["S"] in ("ask", "post", "signal", "correction"):
            yield LEFT_OVER, item["sk"]["S"]


def _holds(text, written):
    return any(word in text for word in written.words)


def _turns_of(world, written, audit):
    posted, word = written.posted, written.words[0]
    runs = [run for run in world.agent.runs if _holds(run.request.words, written)]
    answers = [answer for run in world.agent.runs for answer in run.answers if _holds(answer.text, written)]
    if runs and not written.may_be_a_turn:
        yield UNASKED, word
    turns = [e for e in audit if e.event == "turn_ended" and posted.ts in e.details["messages"]]
    was_offered = bool(turns) and turns[0].outcome == "lookup_incomplete"
    asked_again = sum(e.event == "run_again" and e.thread == turns[0].thread for e in audit) if was_offered else 0
    if len(runs) + len(answers) > 1 + asked_again:
        yield RAN_TWICE, word
    was_withdrawn = any(e.event == "message_withdrawn" and e.details["message"] == posted.ts for e in audit)
    was_told = any(entry.outcome in (*_UNSURE, "failed") for entry in turns)
    is_settled = runs or answers or was_withdrawn or was_told or written.is_deleted
    if written.is_owed_a_turn and not (
        is_settled or _was_an_answer(world, posted, audit) or _lost_its_opener(world, written)
    ):
        yield LOST, word


def _lost_its_opener(world, written):
    """A plain reply is owed no turn if the mention above it was deleted before it arrived."""
    thread = f"{written.posted.channel}/{written.root}"
    opened_at = next(head.opened_at for head in world.heads() if head.thread == thread)
    return not written.is_mention and written.posted.ts < opened_at


def _as_people_see_it(world, people, written, audit):
    """The agent gets what a message says in the end, and never what it had ceased to say in time."""
    for word, outdated_at in written.outdated_at.items():
        if any(word in run.request.text and run.decided_at > outdated_at for run in world.agent.runs):
            yield OUTDATED, word
    said = [text for run in world.agent.runs for text in (run.request.text, *(answer.text for answer in run.answers))]
    is_heard = any(written.words[-1] in text for text in said)
    is_due = not written.is_deleted and any(root.ts == written.root for root in people.roots)
    if is_due and not is_heard and not _was_an_answer(world, written.posted, audit):
        yield UNHEARD, written.words[-1]


def _was_an_answer(world, posted, audit):
    """It answered a question, and the thread was told that the answer did not get through."""
    message = world.slack.messages[posted.channel, posted.ts]
    texts = " ".join(m.visible_text for m in world.slack.answers(posted.channel, message.thread_ts or posted.ts))
    answered = any(e.event == "question_answered" and e.details["message"] == posted.ts for e in audit)
    return answered and any(
        told in texts for told in (sentences.ANSWER_UNDELIVERED, "Stopped by", "so this was stopped")
    )


def _thread(world, root, audit, was_cut_short):
    messages = [message for message in world.answers(root) if "files" not in message.extras]
    tags = Counter((tag["post"], tag["part"]) for m in messages if (tag := m.metadata.get("event_payload")))
    if any(count > 1 for count in tags.values()) or sum(tags.values()) < len(messages):
        yield POSTED_TWICE, f"{[message.visible_text[:30] for message in messages]}"
    if any(m.streaming or {"Stop", "Approve"} & {button.label for button in m.buttons} for m in messages):
        yield LEFT_OVER, "a stream or a live button"
    ended = [entry for entry in audit if entry.event == "turn_ended"]
    for entry in ended:
        if entry.outcome != "deleted" and not any(post.startswith(entry.details["turn"]) for post, _ in tags):
            yield SILENT, f"a turn that ended as {entry.outcome}"
    if not messages and not was_cut_short:
        yield SILENT, root.ts
    by_task = {entry.details["task"]: entry for entry in ended}
    runs = [run for run in world.agent.runs if run.task.id in by_task]
    yield from _answers(" ".join(_content(world, message) for message in world.answers(root)), runs, by_task)
    yield from _order(world.stored_asks, runs, by_task, audit)


def _content(world, message):
    files = [world.slack.files[file["id"]]["content"] for file in message.extras.get("files", ())]
    return " ".join([message.markdown, *files])


def _answers(text, runs, by_task):
    shown = re.findall(r"\bt\d+(?:w\d+|before|after|right)", text)
    if len(set(shown)) < len(shown):
        yield POSTED_TWICE, "words of an answer"
    tasks = [int(re.match(r"t(\d+)", word)[1]) for word in shown]
    if tasks != sorted(tasks):
        yield OUT_OF_ORDER, "answers"
    for run in runs:
        outcome, own = by_task[run.task.id].outcome, [w for w in shown if re.match(rf"{run.task.id}\D", w)]
        if outcome == "completed" and own != re.findall(r"\w+", run.text):
            yield LOST, f"the answer of {run.task.id} is not whole"
        if run.state == "completed" and outcome not in ("completed", *_UNSURE):
            yield LOST, f"{run.task.id} was completed, and its turn ended as {outcome}"


def _order(taken, runs, by_task, audit):
    for earlier, later in pairwise(runs):
        is_known_over = by_task[earlier.task.id].outcome not in _UNSURE
        if is_known_over and (earlier.ended_at is None or earlier.ended_at > later.started_at):
            yield OUT_OF_ORDER, f"{later.task.id} started while {earlier.task.id} ran"
    # Slack may deliver in any order, so a message goes first only if it was both written and taken in first.
    turns = [ts for entry in audit if entry.event == "turn_ended" for ts in entry.details["messages"]]
    first_turns = list(dict.fromkeys(turns))
    for place, ts in enumerate(first_turns):
        for after in first_turns[place + 1 :]:
            if after < ts and taken.index(after) < taken.index(ts):
                yield OUT_OF_ORDER, f"{ts} ran before {after}"


def _approvals(world, audit, approvals_on_record):
    decided = Counter(entry.details["turn"] for entry in audit if entry.event == "approval_decided")
    if any(count > 1 for count in decided.values()) or any(len(run.tool_runs) > 1 for run in world.agent.runs):
        yield UNAPPROVED, "decided or run twice"
    for run, entries in approvals_on_record:
        approvers = [
            e.person for e in entries if (e.details["turn"], e.outcome) == (run.request.message_id, "approved")
        ]
        if approvers not in ([ENGINEER], [LEAD]):
            yield UNAPPROVED, f"{run.task.id} ran with {approvers} on record"
