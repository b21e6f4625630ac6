"""What account linking needs of the sandbox. It is set up once a config links."""

from contextlib import suppress

from threadwire.core.base import resources
from threadwire.core.config import Config
from threadwire_sandbox.emulator import STACK, Emulator, table_definition
from threadwire_sandbox.emulator.process import EmulatorError
from threadwire_sandbox.slack.sign_in import CLIENT_ID, CLIENT_SECRET


def provision(emulator: Emulator, stack: str = STACK) -> None:
    """The table and the key, unless the saved state has them."""
    environment = storage_environment(stack)
    with suppress(EmulatorError):
        table = environment[resources.table_variable("links")]
        emulator.call("dynamodb", "CreateTable", **table_definition("links", table))
    aliases = emulator.call("kms", "ListAliases")["Aliases"]
    if environment[resources.LINK_KEY] not in [alias["AliasName"] for alias in aliases]:
        key = emulator.call("kms", "CreateKey")["KeyMetadata"]["KeyId"]
        emulator.call("kms", "CreateAlias", AliasName=environment[resources.LINK_KEY], TargetKeyId=key)


def storage_environment(stack: str = STACK) -> dict[str, str]:
    return {resources.table_variable("links"): f"{stack}-links", resources.LINK_KEY: f"alias/{stack}-links"}


def environment(config: Config, sandbox_url: str) -> dict[str, str]:
    return storage_environment() | {
        resources.LINK_URL: sandbox_url + resources.LINK_PATH,
        resources.SLACK_CREDENTIALS: config.connection.credentials_path,
    }


def stand_in_secrets(config: Config) -> dict[str, str]:
    """The stand-in's own client id and secret, if the config has people sign in with Slack."""
    return dict(zip(config.sign_in_secret_paths(), (CLIENT_ID, CLIENT_SECRET), strict=False))
