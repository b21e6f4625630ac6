"""Slack's Web API, through slack-sdk."""

import json
import logging
from typing import Any, cast
from urllib.request import Request

import httpx
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, SecretMissing, Secrets
from threadwire.core.slack.errors import TOKEN_REFUSED, SlackError

DEFAULT_URL = WebClient.BASE_URL

# The SDK would log failures that its callers log already, and at debug level whole messages.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class _Client(WebClient):
    """The SDK opens a connection for each call. This one keeps its connection, which spares a TLS handshake."""

    def __init__(self, http: httpx.Client, base_url: str) -> None:
        # By default the SDK resends after a broken connection, which can post a message twice.
        super().__init__(base_url=base_url, retry_handlers=[], logger=_SILENT)
        self._http = http

    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> Json:
        response = _post(self._http, url, content=req.data, headers=req.headers)
        try:
            answer = response.json()
        except ValueError:
            raise SlackError("no_answer") from None
        return {"status": response.status_code, "headers": response.headers, "parsed_body": answer}


class WebApi:
    def __init__(self, client: httpx.Client, base_url: str, secrets: Secrets, token_path: str) -> None:
        self._http = client
        self._client = _Client(client, base_url)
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
            if error.code not in TOKEN_REFUSED or (rotated := self._token(fresh=True)) == token:
                raise
            return self._call(method, form, rotated)

    def upload(self, channel: str, thread_ts: str, filename: str, content: str) -> None:
        raw = content.encode()
        slot = self.call("files.getUploadURLExternal", filename=filename, length=len(raw))
        if not _post(self._http, slot["upload_url"], content=raw).is_success:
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
        try:
            response = self._client.api_call(method, data=form, headers={"Authorization": f"Bearer {token}"})
        except SlackApiError as refusal:
            raise SlackError.of(refusal.response.data) from None
        answer = dict(cast(Json, response.data))
        if "x-oauth-scopes" in response.headers:
            answer["scopes"] = response.headers["x-oauth-scopes"].replace(",", " ").split()
        return answer


def _post(http: httpx.Client, url: str, **request: Any) -> httpx.Response:
    try:
        response = http.post(url, timeout=limits.SLACK_CALL_TIME, **request)
    except httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout:
        raise SlackError("service_unavailable") from None
    except httpx.RequestError:
        raise SlackError("no_answer") from None
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        wait = response.headers.get("retry-after", "")
        raise SlackError("ratelimited", int(wait) if wait.isdigit() else 1)
    if response.is_server_error:
        raise SlackError("no_answer")
    return response
