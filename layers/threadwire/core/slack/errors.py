"""What a failed Slack call means for the next attempt."""

from threadwire.core.chat.errors import ChatError, Remedy

_CODES = {
    Remedy.RETRY: (
        "ratelimited rate_limited service_unavailable external_channel_migrating team_added_to_org no_secret_store"
    ),
    Remedy.LOOK_FIRST: "no_answer internal_error fatal_error request_timeout",
    Remedy.OPERATOR: (
        "invalid_auth not_authed token_revoked token_expired account_inactive missing_scope "
        "team_access_not_granted message_limit_exceeded no_bot_token"
    ),
    Remedy.SIMPLIFY: (
        "invalid_blocks invalid_blocks_format invalid_arguments invalid_chunks msg_too_long msg_blocks_too_long "
        "msg_blocks_too_many no_text block_mismatch metadata_too_large"
    ),
}
_REMEDIES = {code: remedy for remedy, codes in _CODES.items() for code in codes.split()}


class SlackError(ChatError):
    """`code` is Slack's `error`; `no_answer` stands for a timeout, a cut connection or a 5xx."""

    def __init__(self, code: str, retry_after: float = 0) -> None:
        super().__init__(code, _REMEDIES.get(code, Remedy.GIVE_UP), retry_after)
