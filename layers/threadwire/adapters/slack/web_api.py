"""Slack's Web API, through slack-sdk."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, cast
from urllib.request import Request

import httpx
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from threadwire.core.base import limits
from threadwire.core.base.ports import Json, SecretMissing, Secrets
from threadwire.core.chat.files import FileFault, FileUnusable
from threadwire.core.slack.errors import TOKEN_REFUSED, SlackError
from threadwire.core.slack.files import MOST_REDIRECTS, Access, Origin, access_to
from threadwire.core.slack.port import Body

DEFAULT_URL = WebClient.BASE_URL
_FAULTS = {403: FileFault.HIDDEN, 404: FileFault.DELETED, 410: FileFault.DELETED}  # by a download's status

# The SDK would log failures that its callers log already, and at debug level whole messages.
_SILENT = logging.Logger(__name__, logging.CRITICAL)
# The method that the SDK recommends works only for an app that is declared as an agent, which guests cannot use.
warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated", module="slack_sdk")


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
        self._origin = _origin(httpx.URL(base_url))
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

    def send_bytes(self, upload_url: str, content: bytes) -> None:
        if not _post(self._http, upload_url, content=content).is_success:
            raise SlackError("upload_refused")

    def respond(self, response_url: str, message: Json) -> None:
        try:
            is_slacks = access_to(_origin(httpx.URL(response_url)), self._origin) is Access.WITH_TOKEN
        except httpx.InvalidURL:
            is_slacks = False
        if not is_slacks or not _post(self._http, response_url, json=message).is_success:
            raise SlackError("response_refused")

    @contextmanager
    def fetch(self, url: str) -> Iterator[Body]:
        try:
            with closing(self._follow(httpx.URL(url))) as response:
                if not response.is_success:
                    raise FileUnusable(_FAULTS.get(response.status_code, FileFault.UNREACHABLE))
                media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
                yield Body(media_type, response.iter_bytes())
        except httpx.HTTPError, httpx.InvalidURL, SlackError:
            raise FileUnusable(FileFault.UNREACHABLE) from None

    def _follow(self, url: httpx.URL) -> httpx.Response:
        """By hand, since httpx would follow a redirect to any host, and drop the token between two of Slack's."""
        for _ in range(1 + MOST_REDIRECTS):
            if (access := access_to(_origin(url), self._origin)) is Access.NONE:
                raise FileUnusable(FileFault.EXTERNAL)
            token = {"Authorization": f"Bearer {self._token()}"} if access is Access.WITH_TOKEN else {}
            headers = token | {"Accept-Encoding": "identity"}
            request = self._http.build_request("GET", url, headers=headers, timeout=limits.SLACK_CALL_TIME)
            response = self._http.send(request, stream=True, follow_redirects=False)
            if not response.next_request:
                return response
            response.close()
            url = response.next_request.url
        raise FileUnusable(FileFault.UNREACHABLE)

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


def _origin(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port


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
