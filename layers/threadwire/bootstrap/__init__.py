"""Where adapters meet use cases. Most imports are lazy, so that each function loads only what it runs."""

import json
import os
from importlib import import_module
from pathlib import Path

lazy import httpx

from threadwire.adapters.aws import clients
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.aws.secrets import SecretsManager
from threadwire.adapters.aws.sqs import Sqs
from threadwire.adapters.aws.telemetry import CloudWatch
from threadwire.core.base import resources
from threadwire.usecases.edge.receive import Edge
lazy from threadwire.adapters.a2a import A2AAgent, warm
lazy from threadwire.adapters.aws.dynamodb import DynamoDb
lazy from threadwire.adapters.aws.file_bucket import BUCKET, FileBucket
lazy from threadwire.adapters.aws.graphs import draw_graph
lazy from threadwire.adapters.http.client import trust
lazy from threadwire.adapters.slack.adapters import SlackAdapters
lazy from threadwire.adapters.slack.probes import SlackProbes
lazy from threadwire.adapters.slack.web_api import DEFAULT_URL, WebApi
lazy from threadwire.bootstrap.hosted import examine_agent as examine_hosted_agent
lazy from threadwire.bootstrap.hosted import open_agent as open_hosted_agent
lazy from threadwire.bootstrap.linking import open_linking
lazy from threadwire.core.agents.port import Conversation
lazy from threadwire.core.base.records import Record
lazy from threadwire.core.config import Binding, Config
lazy from threadwire.core.hosted.finding import Finding
lazy from threadwire.usecases.base.services import Services
lazy from threadwire.usecases.hosted.agent import HostedAgent
lazy from threadwire.usecases.linking.accounts import agent_credential

_WORKERS_MODULES = (
    "threadwire.adapters.a2a",
    "threadwire.adapters.aws.dynamodb",
    "threadwire.adapters.slack.adapters",
    "threadwire.adapters.slack.web_api",
    "threadwire.adapters.aws.sqs_events",
    "threadwire.usecases.intake",
    "threadwire.usecases.runner",
    "threadwire.usecases.sweeps",
    "httpcore",
)


def edge() -> Edge:
    """For the functions that face the internet. Slack waits 3 s, so their calls give up sooner than others'."""
    runtime, stack = SystemRuntime(), os.environ[resources.STACK]
    secrets_client, queues_client = clients.edge_client("secretsmanager"), clients.edge_client("sqs")
    # Anyone can send a wrong signature, so a refusal may not cost a read every time.
    secrets = SecretsManager(secrets_client, stack, runtime, fresh_for=1)
    return Edge(secrets, Sqs(queues_client, os.environ, runtime), runtime, CloudWatch(stack))


def signing_secret_path() -> str:
    return os.environ[resources.SIGNING_SECRET_ID].removeprefix(resources.secret_id(os.environ[resources.STACK], ""))


def config() -> Config:
    return Config.loads(Path(os.environ[resources.CONFIG_PATH]).read_text(encoding="utf-8"))


def hook_token_paths() -> dict[str, list[list[str]]]:
    """As `Config.hook_token_paths`, without the cost of importing the models."""
    hooks: dict[str, list[list[str]]] = json.loads(Path(os.environ[resources.CONFIG_PATH]).read_bytes())["hook_tokens"]
    return hooks


def services() -> Services:
    environment, runtime, deployed = os.environ, SystemRuntime(), config()
    stack, retention = environment[resources.STACK], environment.get(resources.AUDIT_RETENTION)
    secrets = SecretsManager(clients.client("secretsmanager"), stack, runtime)
    http = httpx.Client(verify=trust(""), trust_env=False)
    slack = WebApi(http, environment.get(resources.SLACK_API, DEFAULT_URL), secrets, deployed.bot_token_path)
    queues = Sqs(clients.client("sqs"), environment, runtime)

    store, telemetry = DynamoDb(clients.client("dynamodb"), environment, runtime), CloudWatch(stack)
    bucket = FileBucket(lambda: clients.client("s3"), environment[BUCKET])
    adapters = SlackAdapters(slack, store, queues, bucket, runtime, telemetry)

    def probe_agent(binding: Binding) -> None:
        conversation = Conversation("probe", runtime.new_id(), built.store.commit)
        _open_agent(built, binding, conversation).probe()

    built: Services = Services(
        config=deployed,
        store=store,
        queues=queues,
        bucket=bucket,
        secrets=secrets,
        chat=adapters.chat,
        open_publisher=adapters.open_publisher,
        open_self_test=adapters.open_self_test,
        probe_chat=lambda: SlackProbes(slack, built.config).conditions,
        runtime=runtime,
        telemetry=telemetry,
        open_agent=lambda binding, conversation: _open_agent(built, binding, conversation),
        probe_agent=probe_agent,
        draw_graph=lambda widget, region, seconds: draw_graph(widget, region, seconds),  # imported at first use
        examine_agent=lambda binding: _examine_agent(built, binding),
        linking=open_linking(store, secrets, runtime) if resources.LINK_URL in environment else None,
        capacity=int(environment.get(resources.CAPACITY, resources.TURNS_AT_ONCE)),
        audit_retention=float(retention) if retention else None,
        account=environment[resources.queue_variable("intake")].split("/")[-2],  # a queue's URL ends account/name
    )
    return built


def preload() -> None:
    """Do the imports that workers share, and nothing that depends on a deployment. The sandbox forks after this."""
    for module in _WORKERS_MODULES:
        import_module(module)
    kinds = Record.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.model_rebuild()
    warm()


def _open_agent(services: Services, binding: Binding, conversation: Conversation) -> A2AAgent | HostedAgent:
    if binding.spec.agent.agent_ref:
        return open_hosted_agent(services, binding, conversation)
    credential = agent_credential(services, binding, conversation)
    return A2AAgent(services.config.backend(binding), binding, conversation, services.secrets, credential)


def _examine_agent(services: Services, binding: Binding) -> list[Finding]:
    return examine_hosted_agent(services, binding) if binding.spec.agent.agent_ref else []
