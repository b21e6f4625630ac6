"""AWS's failures, each as one line with its fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from botocore import exceptions

from threadwire.core.base.formats import NewerFormat
from threadwire.core.base.text import one_line
from threadwire_cli.base.errors import CommandError

_SIGN_IN = "Sign in with `aws sso login` or `aws configure`, or name a --profile."
_EXPIRED = ("ExpiredToken", "ExpiredTokenException", "RequestExpired")
# A Region that the account has not opted in to answers as it would to a wrong key.
_UNKNOWN_KEY = ("InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise CommandError(_refusal(error)) from None
    except exceptions.BotoCoreError as error:
        raise CommandError(_failure(error)) from None
    except NewerFormat:
        raise CommandError("A newer Threadwire wrote this deployment's data. Upgrade this command.") from None


def _refusal(error: exceptions.ClientError) -> str:
    code, message = error.response["Error"].get("Code", ""), error.response["Error"].get("Message", "")
    if code in _EXPIRED:
        return f"Your AWS credentials have expired. {_SIGN_IN}"
    if code in _UNKNOWN_KEY:
        return f"AWS does not accept your credentials in this Region. Check --region. {_SIGN_IN}"
    return one_line(f"AWS refused {error.operation_name} ({code}): {message}")


def _failure(error: exceptions.BotoCoreError) -> str:
    match error:
        case exceptions.NoCredentialsError():
            return f"No AWS credentials were found. {_SIGN_IN} For a local sandbox, pass --sandbox."
        case exceptions.NoRegionError():
            return "No AWS Region is set. Pass --region, or set AWS_REGION. For a local sandbox, pass --sandbox."
        case exceptions.InvalidRegionError():
            return f"{error.kwargs['region_name']!r} is not an AWS Region. Pass one such as --region eu-west-1."
        case exceptions.ProfileNotFound():
            return f"There is no AWS profile {error.kwargs['profile']!r}. `aws configure list-profiles` lists them."
        case exceptions.TokenRetrievalError() | exceptions.SSOError():
            return f"Your AWS sign-in has expired. {_SIGN_IN}"
        case exceptions.EndpointConnectionError() | exceptions.ConnectTimeoutError():
            host = urlsplit(error.kwargs["endpoint_url"]).netloc
            return f"{host} cannot be reached. Check the spelling of the Region, and your network."
    return one_line(str(error))
