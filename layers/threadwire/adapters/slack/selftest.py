"""Trying on the real Slack what Threadwire assumes of it.

The checks send through the same publisher as real work, but take none of its ways around a refusal.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from threadwire.adapters.slack.chat import SlackChat
from threadwire.core.agents.files import File
from threadwire.core.base import limits
from threadwire.core.base.assumptions import Assumption, Outcome, Trial
from threadwire.core.base.ports import Json, Runtime
from threadwire.core.chat.content import AlertCard, CardImage, Content, Files, Notice, Persona, ReplyView
from threadwire.core.chat.errors import ChatError, Remedy
from threadwire.core.chat.files import FileFault, FileUnusable
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.messages import Attachment, ChatMessage
from threadwire.core.slack import recovery, samples
from threadwire.core.slack.errors import THREAD_GONE, SlackError
from threadwire.core.slack.methods import DELETE, SET_STATUS, SET_STATUS_LINE, SHARE
from threadwire.core.slack.paging import paged
from threadwire.core.slack.port import Slack
from threadwire.core.thread.posts import Post, Stage
from threadwire.core.thread.publisher import Publisher, Recipient, ThreadGone

_OPENING = "Threadwire is testing itself under this message, and will delete it in a minute or two."
_SAMPLE = Notice(sentence="A sample.")
_CUT_OFF_AFTER = 15 * limits.MINUTE  # a test that began earlier is not running any more
_RECENT_MESSAGES = 200
_MEMBERS_TRIED = 20
_MOST_STEPS = 20
_FILE_WAITS = (0, 1, 2, 4, 8)  # Slack shows a shared file a little later
_SECOND_COPY_WAIT = 3
_LONGEST_WAIT = limits.MINUTE


class _Over(Exception):
    """The check has its result."""

    def __init__(self, code: str, outcome: Outcome = Outcome.FAILED) -> None:
        self.trial = Trial(outcome, code)


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise _Over(otherwise)


class SlackSelfTest:
    def __init__(self, slack: Slack, chat: SlackChat, publisher: Publisher, runtime: Runtime) -> None:
        self._slack = slack
        self._chat = chat
        self._publisher = publisher
        self._runtime = runtime
        self._checks: dict[Assumption, Callable[[ThreadId], object]] = {
            Assumption.STREAM: self._stream,
            Assumption.LAYOUTS: self._layouts,
            Assumption.LONG_ANSWER: lambda thread: self._whole(thread, samples.long_answer()),
            Assumption.TABLE: self._table,
            Assumption.FILE_OUT: self._file_out,
            Assumption.FILE_IN: self._file_in,
            Assumption.IMAGE: self._image,
            Assumption.PERSONA: self._persona,
            Assumption.METADATA: self._metadata,
            Assumption.DELETED_PARENT: self._deleted_parent,
            Assumption.STATUS: self._status,
            Assumption.SESSION: self._session,
        }

    def begin(self, channel: str) -> ThreadId:
        for message in list(islice(self._chat.messages(ThreadId.of(channel, "")), _RECENT_MESSAGES)):
            is_opening = message.is_ours and message.said == _OPENING and message.is_root
            if is_opening and self._runtime.now() - float(message.ts) > _CUT_OFF_AFTER:
                self.end(message.thread)
        return self._open_thread(channel)

    def try_out(self, assumption: Assumption, thread: ThreadId) -> Trial:
        try:
            self._patiently(lambda: self._checks[assumption](thread))
        except _Over as over:
            return over.trial
        except ThreadGone:
            return Trial(Outcome.UNKNOWN, "thread_deleted")
        except FileUnusable as error:
            return Trial(Outcome.FAILED, error.fault)
        except ChatError as error:
            is_beside_the_point = error.passing or error.remedy is Remedy.WAIT_FOR_ACCESS
            return Trial(Outcome.UNKNOWN if is_beside_the_point else Outcome.FAILED, error.code)
        finally:
            self._publisher.close()
        return Trial(Outcome.HELD)

    def end(self, thread: ThreadId) -> None:
        """The first message goes last, so that a later test can find what this one could not delete."""
        for message in reversed([message for message in self._chat.messages(thread) if message.is_ours]):
            for file in message.files:
                self._delete_file(file.id)
            self._delete(thread.channel, message.ts)

    def _stream(self, thread: ThreadId) -> None:
        reader = Recipient(self._person_in(thread.channel), self._slack.call("auth.test")["team_id"])
        post = self._new_post(thread)
        post.is_open = True
        for text in ("w1x is a sample.\n\n", "w1x is a sample.\n\nw2x follows it.\n\n"):
            view = ReplyView(ref=samples.REF, text=text, steps=samples.STEPS)
            self._deliver(post, view, reader)
        _expect(_has_block(self._read_back(post), "actions"), "no_button")
        post.move_to(Stage.PENDING)
        view = view.model_copy(update={"text": view.text + "w3x ends it.", "running": False, "votes": True})
        self._deliver(post, view)
        shown = self._read_back(post)
        _expect(_words(shown) == re.findall(samples.WORD, view.text), "text_differs")
        _expect(not _has_block(shown, "actions"), "button_stays")

    def _layouts(self, thread: ThreadId) -> None:
        refused = []
        for name, messages in samples.layouts(thread, self._chat.us().user).items():
            try:
                for message in messages:
                    self._slack.call("blocks.validate", blocks=message.blocks)
            except SlackError as error:
                if error.passing:
                    raise
                if error.code == "unknown_method":
                    raise _Over(error.code, Outcome.UNKNOWN) from None
                refused.append(name)
        _expect(not refused, ",".join(refused))

    def _whole(self, thread: ThreadId, view: ReplyView) -> list[ChatMessage]:
        post = self._new_post(thread)
        self._deliver(post, view)
        shown = self._read_back(post)
        _expect(_words(shown) == re.findall(samples.WORD, view.text), "text_differs")
        return shown

    def _table(self, thread: ThreadId) -> None:
        _expect(_has_block(self._whole(thread, samples.tables()), "table"), "not_a_table")

    def _file_out(self, thread: ThreadId) -> None:
        file = File(id="sample", name="sample.txt", media_type="text/plain", size=9, content=b"A sample.")
        [id] = self._show(thread, Files(files=(file,))).file_ids

        def copies(after: float) -> int:
            self._runtime.sleep(after)
            return sum(shared.id == id for message in self._chat.messages(thread) for shared in message.files)

        try:
            _expect(any(map(copies, _FILE_WAITS)), "not_in_thread")
            with suppress(SlackError):  # as a runner does that cannot know whether its predecessor's call arrived
                self._slack.call(SHARE, files=[{"id": id}], channel_id=thread.channel, thread_ts=thread.root)
            _expect(copies(_SECOND_COPY_WAIT) == 1, "shared_twice")
        finally:
            self._delete_file(id)

    def _file_in(self, thread: ThreadId) -> None:
        with self._uploaded_image() as id:
            try:
                content = b"".join(self._chat.download(Attachment(id=id, name="")).chunks)
            except FileUnusable as error:
                if error.fault is FileFault.UNREACHABLE:
                    raise _Over(error.fault, Outcome.UNKNOWN) from None
                raise
        _expect(content == samples.image(), "bytes_differ")

    def _image(self, thread: ThreadId) -> None:
        with self._uploaded_image() as id:
            post = self._show(thread, AlertCard(title="A sample", is_firing=False, image=CardImage(id, "Grey")))
            _expect(_has_block(self._read_back(post), "image"), "no_image")

    def _persona(self, thread: ThreadId) -> None:
        post = self._new_post(thread, _SAMPLE)
        post.persona = Persona(name="Sample agent", icon=":robot_face:")
        self._deliver(post)
        [message] = self._read_back(post)
        self._delete(thread.channel, message.ts)  # `end` deletes only what it knows as ours
        _expect(message.raw.get("username") == post.persona.name, "name_ignored")
        _expect(message.is_ours, "not_known_as_ours")

    def _metadata(self, thread: ThreadId) -> None:
        post = self._show(thread, _SAMPLE)
        [message] = self._read_back(post)
        sent = recovery.metadata(post, 0, post.parts[0].digest)
        _expect(recovery.tag_of(message.raw) == sent["event_payload"], "not_read_back")

    def _deleted_parent(self, thread: ThreadId) -> None:
        gone = self._open_thread(thread.channel)
        self._delete(gone.channel, gone.root or "")
        post = self._new_post(gone, _SAMPLE)
        try:
            with suppress(ThreadGone):
                self._deliver(post)
                raise _Over("reply_accepted")
            with suppress(ThreadGone):
                self._publisher.look(post, set())
                raise _Over("thread_still_read")
        finally:
            for ts in {*post.surplus, *(part.ts for part in post.parts)}:
                self._delete(gone.channel, ts)

    def _status(self, thread: ThreadId) -> None:
        """No call tells whether it is drawn, so the command then asks its operator."""
        self._slack.call(SET_STATUS_LINE, channel_id=thread.channel, thread_ts=thread.root, status="is testing")

    def _session(self, thread: ThreadId) -> None:
        where = {"channel_id": thread.channel, "thread_ts": thread.root}
        answer = self._slack.call(SET_STATUS, status="processing", **where)
        self._slack.call(SET_STATUS, status="closed", **where)
        _expect("agent_session_stopped" not in answer.get("warning", ""), "no_stop_event")

    def _open_thread(self, channel: str) -> ThreadId:
        return ThreadId.of(channel, self._show(ThreadId.of(channel, ""), Notice(sentence=_OPENING)).parts[0].ts)

    def _new_post(self, thread: ThreadId, content: Content | None = None) -> Post:
        return Post(thread=thread, id=self._runtime.new_id(), at=self._runtime.now(), content=content)

    def _show(self, thread: ThreadId, content: Content) -> Post:
        post = self._new_post(thread, content)
        self._deliver(post)
        return post

    def _deliver(self, post: Post, view: ReplyView | None = None, stream_to: Recipient | None = None) -> None:
        for _ in range(_MOST_STEPS):
            if not (step := self._publisher.next_step(post, view, stream_to=stream_to)):
                return
            step.take()
        raise _Over("never_settles")

    def _read_back(self, post: Post) -> list[ChatMessage]:
        wanted = {part.ts for part in post.parts}
        found = [message for message in self._chat.messages(post.thread) if message.ts in wanted]
        _expect(len(found) == len(wanted), "message_missing")
        return found

    def _person_in(self, channel: str) -> str:
        """A stream must have a person as its recipient. It does not notify them."""
        members = islice(paged(self._slack.call, "conversations.members", "members", channel=channel), _MEMBERS_TRIED)
        if person := next((user for user in members if self._chat.person(user).is_full_member), None):
            return str(person)
        raise _Over("no_person_in_channel", Outcome.UNKNOWN)

    @contextmanager
    def _uploaded_image(self) -> Iterator[str]:
        try:
            id = self._chat.keep_image("sample.png", samples.image())
        except ChatError as error:  # that is the finding of another check
            raise (error if error.passes_by_itself else _Over(error.code, Outcome.UNKNOWN)) from None
        try:
            yield id
        finally:
            self._delete_file(id)

    def _delete(self, channel: str, ts: str) -> None:
        self._delete_unless_gone(DELETE, {"channel": channel, "ts": ts})

    def _delete_file(self, id: str) -> None:
        self._delete_unless_gone("files.delete", {"file": id})

    def _delete_unless_gone(self, method: str, arguments: Json) -> None:
        try:
            self._patiently(lambda: self._slack.call(method, **arguments))
        except SlackError as error:
            if error.code not in ("message_not_found", "file_not_found", "file_deleted", *THREAD_GONE):
                raise

    def _patiently(self, work: Callable[[], object]) -> None:
        """The test shares Slack's rate limits with real work, so it waits out one refusal."""
        try:
            work()
        except ChatError as error:
            if not 0 < error.retry_after <= _LONGEST_WAIT:
                raise
            self._runtime.sleep(error.retry_after)
            work()


def _has_block(messages: list[ChatMessage], kind: str) -> bool:
    return any(block.get("type") == kind for message in messages for block in message.raw.get("blocks", ()))


def _words(messages: list[ChatMessage]) -> list[str]:
    """From the blocks, in whatever form Slack has stored them. The top-level text is only a preview."""
    return re.findall(samples.WORD, json.dumps([message.raw.get("blocks") for message in messages]))
