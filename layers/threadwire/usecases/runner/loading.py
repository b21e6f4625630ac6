"""Reading a thread from the table."""

import hashlib
from functools import partial
from typing import NamedTuple

from threadwire.core.base import limits
from threadwire.core.base.records import Record
from threadwire.core.chat.ids import ThreadId
from threadwire.core.config import Binding, Config
from threadwire.core.thread.addressing import default_of, with_handle
from threadwire.core.thread.head import Head, live_key
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask, Correction, Row, Signal
from threadwire.core.turn.session import Session
from threadwire.core.turn.state import Route, ThreadState
from threadwire.usecases.base.channels import named_bindings
from threadwire.usecases.base.services import Services
from threadwire.usecases.linking.personal import acts_as_person, agent_acts_as_person

_KINDS: list[type[Record]] = [Head, Session, Ask, Signal, Correction, Post]
_COMMIT_TIME = 0.05


class Stored(NamedTuple):
    head: Head
    session: Session
    rows: list[Row]


def read_thread(services: Services, thread: str) -> Stored | None:
    """A query can see half of a transaction, and then the head's count of rows is off.

    The count itself is taken to be wrong only if it is still off with nothing written in between.
    """
    revision = None
    while True:
        records = list(services.store.query(_KINDS, live_key(thread)))
        head = next((record for record in records if isinstance(record, Head)), None)
        rows = [record for record in records if isinstance(record, Row)]
        if head is None:
            return None
        if head.rows == len(rows) or head.revision == revision:
            break
        revision = head.revision
        services.runtime.sleep(_COMMIT_TIME)
    head.rows = len(rows)
    return Stored(
        head, next((record for record in records if isinstance(record, Session)), Session(thread=thread)), rows
    )


def state_of(services: Services, stored: Stored, head: Head) -> ThreadState:
    """`head` is the lease's."""
    now = services.runtime.now()
    state = ThreadState(
        head, stored.session, partial(route_of, services, head.thread), services.chat, now, heard_at=now
    )
    state.rows = {row.key(): row for row in stored.rows}
    state.is_direct = services.chat.is_direct(head.thread.channel)
    if first := stored.session.turn or next(iter(state.asks), None):
        state.route = state.find_route(first.binding, first.handle)
    elif latest := services.config.binding(head.binding):
        state.route = _route(services.config, latest)
    for post in state.posts:
        if post.epoch < head.doubt_epoch:
            post.epoch, post.unsure = head.epoch, True
            post.doubt_until = max(now + limits.REPAIR_AFTER, head.doubt_until + limits.SLACK_CALL_TIME)
            state.save(post, urgent=False)
    return state


def route_of(services: Services, thread: ThreadId, binding_id: str, handle: str) -> Route | None:
    """Intake has checked the grant of a channel that only a pattern admits, so it is not read again."""
    if named := named_bindings(services, thread.channel):
        # A Binding that took another's place goes on with its turns, if their pins agree.
        binding = with_handle(named, handle) if handle else default_of(named)
    else:
        binding = services.config.binding(binding_id)
        binding = binding if binding and binding.spec.chat.channels.names else None
    return _route(services.config, binding) if binding else None


def resume_output(state: ThreadState) -> None:
    """The saved copy is dropped: after a crash it would be behind what the thread shows."""
    reply = state.open_reply
    if reply and reply.output:
        state.output, reply.output = reply.output, None
        state.save(reply, urgent=False)
    elif state.session.turn:
        state.output = state.turn.shown.model_copy(deep=True)


def _route(config: Config, binding: Binding) -> Route:
    agent, namespace = binding.spec.agent, binding.metadata.namespace
    if binding.hosted_agent_id:
        return Route(binding, _pin(binding.hosted_agent_id), is_personal=acts_as_person(config, binding))
    backend, identity = config.backend(binding).spec, binding.spec.identity
    core, token = backend.agent_core, identity.token_secret_ref
    where = (backend.dialect, backend.url, core and (core.arn, core.qualifier), agent.namespace, agent.name)
    pin = _pin(*where, identity.user_id, token and (namespace, token.name, token.key))
    is_personal = agent_acts_as_person(binding)
    return Route(binding, pin, backend.session_idle, is_personal=is_personal, has_context_per_person=is_personal)


def _pin(*values: object) -> str:
    """Stored with turns and contexts: a change to what goes into it ends them all."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
