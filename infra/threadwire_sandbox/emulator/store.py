"""The functions' own store, opened on the emulator's tables from the sandbox's process."""

from collections.abc import Mapping

from botocore.config import Config

from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire_sandbox.aws_session import session_without_profile
from threadwire_sandbox.emulator.process import REGION


def open_store(url: str, environment: Mapping[str, str]) -> DynamoDb:
    """The user's own credentials and proxy settings are not used."""
    session = session_without_profile()
    session.set_credentials("sandbox", "sandbox")
    client = session.create_client("dynamodb", REGION, endpoint_url=url, config=Config(proxies={}))
    return DynamoDb(client, environment, SystemRuntime())
