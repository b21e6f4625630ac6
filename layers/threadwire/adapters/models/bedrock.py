"""Models on Bedrock, through ConverseStream."""

import contextlib
import re
from collections.abc import Iterator

from botocore.eventstream import ParserError
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from urllib3.exceptions import HTTPError

from threadwire.adapters.hosted.clients import client
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.hosted import converse
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.reply import ModelError, Reply, Trouble

# Inside a stream the same codes start with a small letter.
_PASSING = re.compile(r"throttling|serviceUnavailable|internalServer|model(NotReady|Timeout|StreamError)", re.I)
# Bedrock has no code for this, and each model's maker words it in its own way.
_TOO_LONG = re.compile(r"(input|prompt) is too long|too many input tokens|context (length|limit|window)", re.I)


def stream(model: LanguageModel, prompt: Prompt, reply: Reply, silence: float) -> Iterator[str]:
    reader = converse.Reader(reply)
    try:
        response = client("bedrock-runtime", model.region, silence).converse_stream(**converse.request(model, prompt))
        with contextlib.closing(response["stream"]) as events:
            yield from map(reader.read, events)
    except ClientError as error:
        raise _refusal(error) from None
    except NoCredentialsError:
        raise ModelError(Trouble.UNAUTHORIZED, "no AWS credentials") from None
    except (BotoCoreError, HTTPError, ParserError) as error:  # botocore does not wrap what happens mid-stream
        raise ModelError(Trouble.PASSING, type(error).__name__) from None


def _refusal(error: ClientError) -> ModelError:
    details = error.response.get("Error", {})
    code, status = details.get("Code", ""), error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if _PASSING.match(code) or status == 429 or status >= 500:
        return ModelError(Trouble.PASSING, code)
    said = details.get("Message", "")
    if status in (401, 403):
        return ModelError(Trouble.UNAUTHORIZED, code, said)
    return ModelError(Trouble.TOO_LONG if _TOO_LONG.search(said) else Trouble.INVALID, code, said)
