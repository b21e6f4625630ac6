"""The shortcut "Ask the agent". Once it has passed the checks here, intake takes it as it does a mention."""

from collections.abc import Sequence

from threadwire.core.base.records import Save
from threadwire.core.chat import directions, sentences
from threadwire.core.chat.content import Notice, ThreadLink
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.outcomes import PressRefusal
from threadwire.core.chat.shortcuts import Shortcut
from threadwire.core.config import Binding
from threadwire.core.thread.claims import Claim
from threadwire.core.thread.grants import refuses_sharing
from threadwire.core.thread.posts import Post
from threadwire.core.thread.rows import Ask
from threadwire.usecases.base.inbox import Change
from threadwire.usecases.base.permissions import refuses_action
from threadwire.usecases.base.services import Services

_ONLY_IN_CHANNELS = "This shortcut works in channels. Here, forward the message to me instead."
_NOT_INVITED = "I am not in this channel. Invite me, and try again."
_BY_AN_OUTSIDER = "In this channel, what people from other organisations write is not given to the agent."
_ASKED_ALREADY = "The agent has been asked about this message already. To ask more, mention me in its thread."
_REQUEST = "Look at {}. Answer what it asks, or look into what it reports. Change nothing unless I ask you to."


def admits_shortcut(services: Services, shortcut: Shortcut, bindings: Sequence[Binding]) -> bool:
    """If not, the person is told why."""
    try:
        refusal = _refusal(services, shortcut, bindings)
    except ChatError as error:
        if error.passes_by_itself:
            raise
        refusal = sentences.PRESS_REFUSALS[PressRefusal.CHECK_FAILED]
    if refusal:
        services.chat.respond(shortcut.response_url, refusal)
    return not refusal


def ask_about(services: Services, shortcut: Shortcut, ask: Ask) -> Change:
    """What to store for it. The message itself is read when the turn starts, so an edit or a deletion counts."""
    is_first = shortcut.about_ts == shortcut.root
    link = services.chat.permalink(shortcut.channel, shortcut.about_ts)
    ask.text = _REQUEST.format(
        "the message that opened this thread" if is_first else f"the message at {link}?thread_ts={shortcut.root}"
    )
    links = () if is_first else (ThreadLink("The message", ThreadId.of(shortcut.channel, shortcut.about_ts)),)
    sentence = (
        f"{sentences.person(shortcut.user)} asked the agent about {'this' if is_first else 'an earlier'} message."
    )
    post = Post(thread=ask.thread, id=f"{ask.ts}.shortcut", at=ask.at, correlation_id=ask.correlation_id)
    post.content = Notice(sentence=sentence, links=links)
    return Change([post, ask], [Save(_claim(shortcut))])


def _claim(shortcut: Shortcut) -> Claim:
    """However many people use it on one message, that is one turn."""
    return Claim(name=f"{shortcut.channel}/{shortcut.about_ts}/shortcut", at=shortcut.at, revision_ts=shortcut.ts)


def _refusal(services: Services, shortcut: Shortcut, bindings: Sequence[Binding]) -> str:
    """Unlike a message, a shortcut can come from where the app is not, and from someone who is only looking in."""
    chat = services.chat
    if shortcut.is_direct or not bindings:
        return _ONLY_IN_CHANNELS if shortcut.is_direct else sentences.NO_BINDING
    try:
        channel = chat.channel(shortcut.channel)
    except ChatError as error:  # a private channel is not found
        if error.passes_by_itself:
            raise
        return _NOT_INVITED
    if not channel.is_member:
        return _NOT_INVITED
    if channel.is_shared and any(map(refuses_sharing, bindings)):
        return directions.SHARED_CHANNEL
    if refusal := refuses_action(chat, services.runtime, bindings[0], shortcut.user, shortcut.channel, decides=False):
        return sentences.PRESS_REFUSALS[refusal]
    shuts_out = bindings[0].spec.chat.external_users == "deny"
    if shuts_out and shortcut.about_user and chat.person(shortcut.about_user).is_external:
        return _BY_AN_OUTSIDER
    earlier = services.store.get(Claim, _claim(shortcut).key())
    return _ASKED_ALREADY if earlier and earlier.revision_ts != shortcut.ts else ""
