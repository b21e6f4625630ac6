"""What account linking adds: a table, a key, and the function that serves the pages."""

from collections.abc import Mapping

from aws_cdk import Duration, RemovalPolicy
from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_kms as kms
from constructs import Construct

from threadwire.core.base import resources
from threadwire.core.config import Config
from threadwire_cdk import nag, needs, permissions
from threadwire_cdk.api import Api
from threadwire_cdk.functions import Function
from threadwire_cdk.storage import Storage, add_indexes, text_attribute

_ITEMS = ["dynamodb:DeleteItem", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"]


class Linking(Construct):
    """Tokens have no backup and do not outlive the stack: a person can sign in again, and erased must mean gone."""

    def __init__(
        self, scope: Construct, id: str, *, name: str, config: Config, storage: Storage, api: Api, key: kms.IKey | None
    ) -> None:
        super().__init__(scope, id)
        self._name, self._config, self._storage, self._api = name, config, storage, api
        self.url = api.url + resources.LINK_PATH
        self._table = dynamodb.Table(
            self,
            "Table",
            partition_key=text_attribute("pk"),
            sort_key=text_attribute("sk"),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            encryption_key=key,
            removal_policy=RemovalPolicy.DESTROY,
        )
        add_indexes(self._table, resources.LINKS_INDEXES)
        nag.acknowledge(self._table, "DDB3", "A backup would keep the tokens of people who have disconnected.")
        self._key = kms.Key(
            self,
            "Key",
            description=f"Threadwire: the tokens of the accounts that are linked in {name}",
            enable_key_rotation=True,
            pending_window=Duration.days(7),
            removal_policy=RemovalPolicy.DESTROY,
        )

    def environment(self) -> dict[str, str]:
        return {
            resources.table_variable("links"): self._table.table_name,
            resources.LINK_KEY: self._key.key_arn,
            resources.LINK_URL: self.url,
        }

    def pages_environment(self) -> dict[str, str]:
        return self.environment() | {
            resources.table_variable("audit"): self._storage.tables["audit"].table_name,
            resources.queue_variable("intake"): self._storage.queues["intake"].queue_url,
            resources.SLACK_CREDENTIALS: self._config.connection.credentials_path,
        }

    def serve_pages(self, function: Function) -> None:
        """It cannot read a thread, the config, the bot token or an agent's secrets."""
        function.allow(_ITEMS, [self._table.table_arn])
        function.allow(["dynamodb:PutItem"], [self._storage.tables["audit"].table_arn])
        function.allow(["kms:Decrypt", "kms:GenerateDataKey"], [self._key.key_arn])
        permissions.allow_sending(function, self._storage, ["intake"])
        secrets = permissions.secret_grants(self._name, needs.pages_secret_paths(self._config))
        permissions.allow_configured(self, "ClientSecrets", secrets, [function])
        self._api.route(resources.LINK_ROUTE, function.target, http.HttpMethod.GET)

    def allow_workers(self, functions: Mapping[str, Function]) -> None:
        """`intake` disconnects without being able to read a token. A refresh uses the data key that is there."""
        for name in ("intake", "turns", "sweeps"):
            functions[name].allow(_ITEMS, [self._table.table_arn])
        for name in ("turns", "sweeps"):
            functions[name].allow(["kms:Decrypt"], [self._key.key_arn])
        functions["sweeps"].allow(["dynamodb:Query"], [f"{self._table.table_arn}/index/expiry"])
