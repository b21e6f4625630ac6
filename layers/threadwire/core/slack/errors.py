"""What a failed Slack call means for the next attempt. The codes are from Slack's reference for each method."""

from typing import Self

from threadwire.core.base.ports import Json
from threadwire.core.chat.errors import ChatError, Remedy

THREAD_GONE = ("thread_not_found", "invalid_thread_ts")
TOKEN_REFUSED = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
TOO_LARGE = ("msg_too_long", "msg_blocks_too_long", "msg_blocks_too_many")
# Codes of our own.
PERSONA_REFUSED = "persona_refused"  # the app lacks the scope for an agent's own name and icon
NOTHING_TO_UPLOAD = "nothing_to_upload"

_CODES = {
    Remedy.RETRY: (
        "ratelimited rate_limited service_unavailable external_channel_migrating team_added_to_org org_login_required "
        "no_secret_store no_bucket"
    ),
    Remedy.LOOK_FIRST: "no_answer internal_error fatal_error request_timeout",
    Remedy.OPERATOR: (
        f"{' '.join(TOKEN_REFUSED)} missing_scope team_access_not_granted message_limit_exceeded accesslimited "
        "no_bot_token"
    ),
    Remedy.WAIT_FOR_ACCESS: (
        "not_in_channel channel_not_found restricted_action restricted_action_read_only_channel "
        "restricted_action_thread_locked restricted_action_thread_only_channel ekm_access_denied messages_tab_disabled "
        "restricted_action_non_threadable_channel"
    ),
    Remedy.SIMPLIFY: (
        f"{' '.join(TOO_LARGE)} invalid_blocks invalid_blocks_format invalid_arguments invalid_chunks no_text "
        "block_mismatch metadata_too_large only_one_table_allowed"
    ),
    Remedy.GIVE_UP: (
        f"{' '.join(THREAD_GONE)} {PERSONA_REFUSED} is_archived is_inactive cannot_reply_to_message "
        # Of one message
        "message_not_found cant_update_message cant_delete_message edit_window_closed "
        "compliance_exports_prevent_deletion "
        # Of a stream
        "message_not_in_streaming_state streaming_state_conflict streaming_mode_mismatch stopped_by_user "
        "message_not_owned_by_app channel_type_not_supported unknown_method missing_recipient_user_id "
        "missing_recipient_team_id "
        # Of an upload
        f"{NOTHING_TO_UPLOAD} upload_refused file_uploads_disabled "
        "file_uploads_except_images_disabled file_type_not_allowed "
        "file_upload_size_restricted storage_limit_reached posting_to_channel_denied file_not_found "
        "slack_connect_file_upload_sharing_blocked slack_connect_blocked_file_type "
        # Of a reaction or a look-up
        "already_reacted no_reaction invalid_name too_many_reactions user_not_found user_not_visible "
        "user_not_in_channel no_such_subteam plan_upgrade_required method_not_supported_for_channel_type not_authorized"
    ),
}
_REMEDIES = {code: remedy for remedy, codes in _CODES.items() for code in codes.split()}


class SlackError(ChatError):
    """`code` is Slack's `error`; `no_answer` stands for a timeout, a cut connection or a 5xx."""

    def __init__(self, code: str, retry_after: float = 0, details: str = "") -> None:
        super().__init__(code, _REMEDIES.get(code, Remedy.UNKNOWN), retry_after, details)

    @classmethod
    def of(cls, answer: Json, retry_after: float = 0) -> Self:
        """From an answer that is not `ok`. Its details point at the block or the argument that Slack refused."""
        given = [
            (answer.get("response_metadata") or {}).get("messages"),
            *map(answer.get, ("errors", "detail", "needed")),
        ]
        details = [detail for each in given if each for detail in (each if isinstance(each, list) else [each])]
        return cls(str(answer.get("error", "no_answer")), retry_after, "; ".join(dict.fromkeys(map(str, details))))


def is_about_the_method(error: ChatError) -> bool:
    """Whether Slack would refuse the call anywhere, and not only now or in this thread."""
    is_about_the_place = error.remedy is Remedy.WAIT_FOR_ACCESS or error.code in (*THREAD_GONE, "is_archived")
    return not (error.passing or is_about_the_place)
