"""Slack keeps no order, so replies can arrive, and be passed over, before the message that opens their session."""

from itertools import islice

from threadwire.core.base import limits
from threadwire.core.base.edge import intake_message
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.requests import worth_queueing
from threadwire.core.thread.head import Head, place, ts_order
from threadwire.usecases.base.inbox import Change, change_thread
from threadwire.usecases.base.services import Services


def pick_up_early_replies(services: Services, head: Head) -> None:
    """Queue them again, as Slack has them now. Call it after `Head.open` is stored, and for a duplicate too."""
    if not (opener := head.early_replies_after):
        return
    channel, _ = place(head.thread)
    try:
        messages = services.directory.messages(head.thread, oldest=opener, latest=head.passed_over)
        replies = list(islice(messages, limits.CONTEXT_WINDOW_MESSAGES))
    except SlackError as error:
        if error.passing:
            raise
        replies = []
    for reply in replies:
        event = {name: value for name, value in reply.items() if name != "edited"} | {"channel": channel}
        # Only an event says whether its channel is shared, so an author whose workspace is not named is looked up.
        queued = worth_queueing({"type": "event_callback", "event": event, "is_ext_shared_channel": True}, is_late=True)
        if queued and not reply.get("bot_id") and ts_order(reply["ts"]) > ts_order(opener):
            body = intake_message(queued.source, queued.payload, services.runtime.new_id(), services.runtime.now())
            services.queues.send("intake", body, queued.group)

    def done(head: Head) -> Change:
        head.early_replies_after = ""
        return Change()

    change_thread(services, head, done)
