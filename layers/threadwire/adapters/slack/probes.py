"""One pass's questions to Slack. They share the rate limits with real work, so each is asked once."""

from threadwire.core.base import limits
from threadwire.core.base.conditions import (
    ACCEPTED,
    APPROVERS_READABLE,
    CHANNEL_JOINED,
    Condition,
    fails,
    holds,
    secret_missing,
    unknown,
)
from threadwire.core.base.ports import Json
from threadwire.core.config import Binding, Config
from threadwire.core.slack import manifest
from threadwire.core.slack.errors import SlackError
from threadwire.core.slack.paging import paged
from threadwire.core.slack.port import Slack

_INVITE = "Type /invite and the app's name in the channel."
_REINSTALL = "Paste the output of `threadwire manifest` into the app's App Manifest page, then reinstall the app."


class SlackProbes:
    """A probe gives None when it has no news: Slack throttled it, or the pass has used its share of calls."""

    def __init__(self, slack: Slack, config: Config) -> None:
        self._slack = slack
        self._config = config
        self._answers: dict[tuple[object, ...], Json | SlackError] = {}

    def conditions(self, binding: Binding) -> dict[str, Condition | None]:
        probes = {ACCEPTED: self._token, CHANNEL_JOINED: self._channel, APPROVERS_READABLE: self._groups}
        found: dict[str, Condition | None] = {}
        for name, probe in probes.items():
            try:
                found[name] = probe(binding)
            except SlackError as error:
                found[name] = self._failure(error, of_token=name == ACCEPTED)
        return found

    def _token(self, binding: Binding) -> Condition:
        identity = self._call("auth.test")
        if not identity.get("bot_id"):
            return fails("NotABotToken", f"The Slack token is a person's. {self._set_token}")
        needed = manifest.scopes_of(self._config, binding)
        missing = sorted(needed.difference(identity.get("scopes", needed)))
        lack = f"The Slack app lacks the scope {', '.join(missing)}"
        if any(scope not in manifest.DISPENSABLE for scope in missing):
            return fails("MissingScope", f"{lack}. {_REINSTALL}")
        if missing:
            losses = ", and ".join(manifest.DISPENSABLE[scope] for scope in missing)
            return Condition(status="True", reason="FeatureOff", message=f"{lack}, so {losses}. {_REINSTALL}")
        return holds("TokenAccepted")

    def _channel(self, binding: Binding) -> Condition:
        chat = binding.spec.chat
        if not chat.channel_ids:
            return holds("ChannelsByName" if chat.serves_channels else "DirectMessagesOnly")
        joined = self._joined()
        if not (id := next((id for id in chat.channel_ids if id not in joined), None)):
            return holds("Joined")
        try:
            channel = self._call("conversations.info", channel=id)["channel"]
        except SlackError as error:
            if error.code == "channel_not_found":
                fix = f"Check the id in chat.channel. If the channel is private: {_INVITE}"
                return fails("ChannelNotFound", f"Slack shows the app no channel {id}. {fix}")
            channel = {}
        if channel.get("is_archived"):
            return fails("ChannelArchived", f"Channel {id} is archived. Unarchive it, or change chat.channel.")
        return fails("NotInChannel", f"The app is not in channel {id}. {_INVITE}")

    def _joined(self) -> set[str]:
        """One listing serves every Binding, where asking for each channel would run into the rate limit."""
        options = {"types": "public_channel,private_channel", "exclude_archived": True}
        return {channel["id"] for channel in paged(self._call, "users.conversations", "channels", **options)}

    def _groups(self, binding: Binding) -> Condition:
        groups = manifest.groups_of(self._config, binding)
        for group in groups:
            try:
                members = self._call("usergroups.users.list", usergroup=group)["users"]
            except SlackError as error:
                if error.passing:
                    raise
                fix = "Check its id in the config. User groups need a paid Slack plan."
                return fails("GroupUnreadable", f"User group {group} cannot be read ({error.code}). {fix}")
            if not members:
                return fails("GroupEmpty", f"User group {group} has no members. Add some, or name another group.")
        return holds("Readable" if groups else "NoGroups")

    def _failure(self, error: SlackError, *, of_token: bool) -> Condition | None:
        if error.code in ("ratelimited", "rate_limited"):
            return None
        if not of_token and (error.code == "missing_scope" or isinstance(self._answers["auth.test",], SlackError)):
            return unknown("NotAccepted", "")  # `Accepted` has the cause
        if error.code == "no_bot_token":
            return secret_missing(self._config.bot_token_path)
        if error.code == "accesslimited":
            fix = "Allow the stack's outgoing address in the Slack app's settings, under Restrict API Token Usage."
            return fails("TokenRefused", f"Slack refuses the token from this network. {fix}")
        if error.passes_by_itself:
            fix = "If the stack has a vpc, give its subnets a route to slack.com. Otherwise see slack-status.com."
            return unknown("SlackUnreachable", f"Slack does not answer the function. {fix}")
        return fails("TokenRefused", f"Slack refuses the token ({error.code}). {self._set_token}")

    @property
    def _set_token(self) -> str:
        return f"Store the app's Bot User OAuth Token with `threadwire secret set {self._config.bot_token_path}`."

    def _call(self, method: str, **arguments: object) -> Json:
        if method != "auth.test":
            self._call("auth.test")
        key = (method, *arguments.values())
        if key not in self._answers:
            earlier = [answer for asked, answer in self._answers.items() if asked[0] == method]
            if len(earlier) >= limits.PROBE_SLACK_CALLS:
                raise SlackError("ratelimited")
            try:
                self._answers[key] = self._slack.call(method, **arguments)
            except SlackError as error:
                self._answers[key] = error
        answer = self._answers[key]
        if isinstance(answer, SlackError):
            raise answer
        return answer
