"""Slack keeps no order, so replies can arrive, and be passed over, before the message that opens their session."""

from itertools import islice

from threadwire.core.base import limits
from threadwire.core.chat.errors import ChatError
from threadwire.core.chat.ids import ts_order
from threadwire.core.thread.head import Head
from threadwire.usecases.base.inbox import Change, change_thread
from threadwire.usecases.base.services import Services


def pick_up_early_replies(services: Services, head: Head) -> None:
    """Queue them again, as Slack has them now. Call it after `Head.open` is stored, and for a duplicate too."""
    if not (opener := head.early_replies_after):
        return
    try:
        messages = services.chat.messages(head.thread, oldest=opener, latest=head.passed_over)
        replies = list(islice(messages, limits.CONTEXT_WINDOW_MESSAGES))
    except ChatError as error:
        if error.passing:
            raise
        replies = []
    for reply in replies:
        if reply.user and not reply.is_ours and ts_order(reply.ts) > ts_order(opener):
            services.chat.queue_again(reply)

    def done(head: Head) -> Change:
        head.early_replies_after = ""
        return Change()

    change_thread(services, head, done)
