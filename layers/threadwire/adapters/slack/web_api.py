"""The `Slack` port on the Web API. It keeps its connection open, which spares every call a TLS handshake."""

import json
from typing import Any

import httpx

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, SecretMissing, Secrets
from threadwire.core.slack.errors import SlackError

DEFAULT_URL = "https://slack.com/api/"
_TOKEN_REFUSALS = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}


class WebApi:
    def __init__(self, client: httpx.Client, base_url: str, secrets: Secrets, token_path: str) -> None:
        self._client = client
        self._base_url = base_url.rstrip("/") + "/"
        self._secrets = secrets
        self._token_path = token_path

    def call(self, method: str, **arguments: Any) -> Json:
        # Read methods refuse JSON bodies, and every method takes a form.
        form = {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in arguments.items()
            if value is not None
        }
        token = self._token()
        try:
            return self._call(method, form, token)
        except SlackError as error:
            if error.code not in _TOKEN_REFUSALS or (rotated := self._token(fresh=True)) == token:
                raise
            return self._call(method, form, rotated)

    def upload(self, channel: str, thread_ts: str, filename: str, content: str) -> None:
        raw = content.encode()
        slot = self.call("files.getUploadURLExternal", filename=filename, length=len(raw))
        if not self._post(slot["upload_url"], content=raw).is_success:
            raise SlackError("upload_refused")
        files = [{"id": slot["file_id"], "title": filename}]
        self.call("files.completeUploadExternal", files=files, channel_id=channel, thread_ts=thread_ts)

    def _token(self, *, fresh: bool = False) -> str:
        try:
            return self._secrets.get(self._token_path, fresh=fresh)
        except SecretMissing:
            raise SlackError("no_bot_token") from None
        except Exception as error:  # the secret store's outage must cost a call, and not its runner
            raise SlackError("no_secret_store") from error

    def _call(self, method: str, form: dict[str, str], token: str) -> Json:
        response = self._post(self._base_url + method, data=form, headers={"Authorization": f"Bearer {token}"})
        try:
            reply: Json = response.json()
        except ValueError:
            raise SlackError("no_answer") from None
        if not reply.get("ok"):
            raise SlackError(str(reply.get("error", "no_answer")))
        if "x-oauth-scopes" in response.headers:
            reply["scopes"] = response.headers["x-oauth-scopes"].replace(",", " ").split()
        return reply

    def _post(self, url: str, **request: Any) -> httpx.Response:
        try:
            response = self._client.post(url, timeout=limits.SLACK_CALL_TIME, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout):
            raise SlackError("service_unavailable") from None
        except httpx.RequestError:
            raise SlackError("no_answer") from None
        if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            wait = response.headers.get("retry-after", "")
            raise SlackError("ratelimited", int(wait) if wait.isdigit() else 1)
        if response.is_server_error:
            raise SlackError("no_answer")
        return response
