"""Where account linking meets its adapters. A deployment that links nothing never imports this."""

import os
from functools import cache
from importlib import import_module

import httpx

from threadwire.adapters.aws import clients
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.aws.secrets import SecretsManager
from threadwire.adapters.aws.sqs import Sqs
from threadwire.adapters.aws.telemetry import CloudWatch
from threadwire.adapters.http.client import trust
from threadwire.adapters.slack.web_api import DEFAULT_URL
from threadwire.core.base import resources
from threadwire.core.base.ports import Runtime, Secrets, Store
from threadwire.core.linking.ports import Keyring, Linking

# `intake` and `outbox` open no keyring, and their layer lacks these libraries.
lazy from threadwire.adapters.oauth.keyring import OAuthKeyring
lazy from threadwire.adapters.oauth.slack_sign_in import SlackSignIn
lazy from threadwire.usecases.linking.sign_in import Site


def open_linking(store: Store, secrets: Secrets, runtime: Runtime) -> Linking:
    url, kms = os.environ[resources.LINK_URL], cache(lambda: clients.client("kms"))

    def open_keyring(owner: str) -> Keyring:
        key_id = os.environ[resources.LINK_KEY]
        return OAuthKeyring(
            owner, store=store, secrets=secrets, runtime=runtime, kms=kms(), key_id=key_id, pages_url=url
        )

    return Linking(url, open_keyring)


def preload() -> None:
    """Lambda gives a function a whole core only while it starts, and the OAuth library is slow to import."""
    import_module("threadwire.adapters.oauth.keyring")


def site() -> Site:
    preload()
    environment, runtime = os.environ, SystemRuntime()
    stack, slack_api = environment[resources.STACK], environment.get(resources.SLACK_API, DEFAULT_URL)
    secrets = SecretsManager(clients.client("secretsmanager"), stack, runtime)
    store = DynamoDb(clients.client("dynamodb"), environment, runtime)
    http = httpx.Client(verify=trust(""), trust_env=False)
    return Site(
        linking=open_linking(store, secrets, runtime),
        chat=SlackSignIn(http, slack_api, secrets, environment[resources.SLACK_CREDENTIALS]),
        store=store,
        queues=Sqs(clients.client("sqs"), environment, runtime),
        runtime=runtime,
        telemetry=CloudWatch(stack),
    )
