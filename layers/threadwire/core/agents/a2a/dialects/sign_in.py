"""`auth-required`, which has no standard payload. All that is kept of it is the link, for the asker alone."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import urlsplit

from threadwire.core.agents.a2a.dialects.adk import CREDENTIAL, function_response
from threadwire.core.agents.a2a.dialects.base import Dialect, Prompt
from threadwire.core.agents.a2a.values import as_list, as_object, as_text, written
from threadwire.core.agents.a2a.wire import Content
from threadwire.core.agents.messages import Answer, Pause, SignIn
from threadwire.core.base import limits

_ADDRESS = re.compile(r"https?://[^\s<>\"'`|\\()\[\]*]+")
_PLAIN_HOST = re.compile(r"[a-z0-9.-]+(:[0-9]{1,5})?", re.ASCII | re.IGNORECASE)
_LOOPBACK = ("127.0.0.1", "localhost")
_SOUNDS_LIKE_SIGN_IN = re.compile(r"auth|log-?in|sign-?in|sso|device|connect|consent", re.IGNORECASE)
_VALUES_SEARCHED = 1000


class AgentsSignIn(Dialect):
    """Most agents get their credential out of band. ADK wants back the address to which the issuer sent the browser."""

    name = "sign-in"
    answers_from_stored_task = True

    def read_link(self, prompt: Prompt) -> Pause | None:
        """None if it names no address that a person can safely be sent to."""
        texts = [prompt.text, *islice(_texts([*prompt.parts, prompt.metadata]), _VALUES_SEARCHED)]
        addresses = (address for text in texts for address in _addresses(text))
        usable = list(filter(_is_usable, islice(addresses, _VALUES_SEARCHED)))
        if not usable:
            return None
        url = max(usable, key=_likeness)
        link = SignIn(url=url, host=urlsplit(url).netloc.lower(), is_agents_own=True)
        return Pause(dialect=self.name, request_id=prompt.message_id[: limits.URL_BYTES], sign_in=link)

    def phrase(self, pause: Pause, answer: Answer, stored: Prompt | None) -> Content:
        assert stored
        request = next((each for each in stored.payloads if each.get("name") == CREDENTIAL), None)
        callback = next((address for address in _addresses(answer.text) if "code=" in address), None)
        if not (request and callback):
            return Content([{"text": answer.text}])
        config = json.loads(written(as_object(request.get("args")).get("authConfig"), 6 * limits.TASK_BYTES))  # a copy
        with suppress(KeyError, TypeError):  # ADK then finds no credential, and asks again
            config["exchangedAuthCredential"]["oauth2"]["authResponseUri"] = callback
        return Content([function_response(as_text(request.get("id")), CREDENTIAL, config)])


def _addresses(text: str) -> Iterator[str]:
    return (found[0].rstrip(".,;:!?") for found in _ADDRESS.finditer(text))


def _texts(value: object) -> Iterator[str]:
    if text := as_text(value):
        yield text
    for inner in as_list(value) or as_object(value).values():
        yield from _texts(inner)


def _is_usable(url: str) -> bool:
    """Its host must be what it seems: no user name before it, and no letters that pass for others."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_private = parts.scheme == "https" or parts.hostname in _LOOPBACK
    is_plain = url.isascii() and url.isprintable() and _PLAIN_HOST.fullmatch(parts.netloc) is not None
    return is_private and is_plain and len(url) <= limits.URL_BYTES


def _likeness(url: str) -> tuple[bool, bool]:
    """A message can also name documentation, and data can name a token endpoint. Among equals the first wins."""
    return "client_id=" in url, _SOUNDS_LIKE_SIGN_IN.search(url) is not None
