"""All of Threadwire as one construct."""

from collections.abc import Mapping
from pathlib import Path

from aws_cdk import CfnOutput, CustomResource, Stack, Token
from aws_cdk import aws_kms as kms
from constructs import Construct

from threadwire.adapters.aws import invocation
from threadwire.adapters.config.files import load_config
from threadwire.core.base import capacity, resources
from threadwire.core.base.resources import HOOK_ROUTE, HOOKS_PATH, SLACK_PATH
from threadwire.core.linking.servers import protected_servers
from threadwire_cdk import event_sources, nag, needs, outputs, packaging, permissions
from threadwire_cdk.agent_access import agent_grants, has_hosted_agent
from threadwire_cdk.alarm_rule import add_rules
from threadwire_cdk.api import Api
from threadwire_cdk.config_archive import ConfigArchive
from threadwire_cdk.faults import CannotDeploy
from threadwire_cdk.functions import DependencyLayer, Function
from threadwire_cdk.linking import Linking
from threadwire_cdk.monitoring import Monitoring
from threadwire_cdk.settings import Settings
from threadwire_cdk.storage import Storage

_CONFIGURED = {resources.CONFIG_PATH: outputs.CONFIG_FILE}
_HOOK_URLS_PRINTED = 20

_FIXED_MEMORY = {"outbox": 512, "sweeps": 512, "audit_events": 256, "quota": 256, "config_guard": 512}  # MB
_EVENT_TAKERS = ("slack_events", "webhooks", "link_pages", "intake")
_SNAP_STARTED = ("slack_events", "intake", "turns")
_AGENT_CALLERS = ("turns", "sweeps")
_FILE_ACTIONS = {"turns": ["s3:GetObject", "s3:PutObject"], "outbox": ["s3:GetObject"], "sweeps": ["s3:DeleteObject"]}


class Threadwire(Construct):
    """One deployment, named after its stack. Raises `ConfigError` or `CannotDeploy`."""

    def __init__(self, scope: Construct, id: str, *, config: Path | str, settings: Settings | None = None) -> None:
        super().__init__(scope, id)
        self._name = self._deployment_name()
        self._settings = settings = settings or Settings()
        self._config = load_config(Path(config), in_vpc=settings.vpc is not None)
        grants = permissions.secret_grants(self._name, self._config.agent_secret_paths()) + agent_grants(self._config)
        self._memory = _FIXED_MEMORY | {"turns": settings.memory} | dict.fromkeys(_EVENT_TAKERS, settings.event_memory)
        self._timeouts = resources.FUNCTION_TIMEOUTS | {"turns": int(settings.turn_timeout)}
        self._timeouts |= {
            "audit_events": 60,
            "quota": 30,
            "config_guard": 120,
            "link_pages": resources.LINK_PAGES_TIMEOUT,
        }
        self._base_layer = self._agent_layer = DependencyLayer(self, "Dependencies", settings, packaging.BASE)
        hosts_agents, links = has_hosted_agent(self._config), protected_servers(self._config)
        if hosts_agents or links:
            libraries = needs.agent_libraries(self._config)
            self._agent_layer = DependencyLayer(self, "HostedAgentDependencies", settings, libraries)
        # Functions that need no config ship without it, so that a config change does not cold-start `slack_events`.
        self._plain_code = packaging.build_code({})
        self._configured_code = packaging.build_code({outputs.CONFIG_FILE: self._config.dumps()})
        key = kms.Key.from_key_arn(self, "Key", settings.kms_key_arn) if settings.kms_key_arn else None

        self.functions: dict[str, Function] = {}
        self.storage = Storage(self, "Storage", timeouts=self._timeouts, key=key)
        self.api = Api(self, "Api", name=self._name, settings=settings)
        self._linking = self._link_accounts(key) if links else None
        self._receive_slack_events()
        if self._config.hook_token_paths():
            self._receive_webhooks()
        self._work()
        self._publish_audit_events()
        guard = self._follow_applied_configs()

        self.agent_callers = [self.functions[name] for name in _AGENT_CALLERS]
        permissions.allow_configured(self, "Agents", grants, self.agent_callers)
        if settings.vpc:
            for function in self.agent_callers:
                function.join(settings.vpc)

        roles = [function.role for function in self.functions.values()]
        roles += [guard.role, *add_rules(self, self._config, self.storage)]
        if settings.kms_key_arn:
            for role in roles:
                role.add_to_policy(permissions.key_use(settings.kms_key_arn))

        self.monitoring = Monitoring(
            self,
            "Monitoring",
            name=self._name,
            api=self.api.api,
            storage=self.storage,
            functions=self.functions,
            email=settings.alarm_email,
            hosts_agents=hosts_agents,
        )
        self.slack_request_url = self.api.url + SLACK_PATH
        self._add_outputs()

    def _deployment_name(self) -> str:
        """Secrets, metrics and the operator's commands all go by it."""
        stack = Stack.of(self)
        if Token.is_unresolved(stack.stack_name):
            raise CannotDeploy("Threadwire's secrets are named after its stack, so it cannot be in a nested stack.")
        if sum(isinstance(construct, Threadwire) for construct in stack.node.find_all()) > 1:
            raise CannotDeploy(f"Stack {stack.stack_name} already has a Threadwire. Give each its own stack.")
        return stack.stack_name

    def _function(self, name: str, environment: Mapping[str, str]) -> Function:
        return Function(
            self,
            name,
            settings=self._settings,
            code=self._configured_code if resources.CONFIG_PATH in environment else self._plain_code,
            layer=self._agent_layer if name in (*_AGENT_CALLERS, "link_pages") else self._base_layer,
            memory=self._memory[name],
            timeout=self._timeouts[name],
            environment={resources.STACK: self._name, **environment},
            in_cycle=name in resources.WORKERS,
            snap_start=self._settings.snap_start and name in _SNAP_STARTED,
        )

    def _edge(self, name: str, path: str, environment: Mapping[str, str]) -> Function:
        intake = {resources.queue_variable("intake"): self.storage.queues["intake"].queue_url}
        function = self.functions[name] = self._function(name, {**intake, **environment})
        permissions.allow_sending(function, self.storage, ["intake"])
        self.api.route(path, function.target)
        return function

    def _receive_slack_events(self) -> None:
        secret = self._config.signing_secret_path
        function = self._edge(
            "slack_events", SLACK_PATH, {resources.SIGNING_SECRET_ID: resources.secret_id(self._name, secret)}
        )
        permissions.allow(function, *permissions.secret_grants(self._name, [secret]))
        function.function.add_environment(resources.queue_variable("turns"), self.storage.queues["turns"].queue_url)
        permissions.allow_sending(function, self.storage, ["turns"])  # when cold, it has a runner start early

    def _receive_webhooks(self) -> None:
        function = self._edge("webhooks", HOOK_ROUTE, _CONFIGURED)
        tokens = permissions.secret_grants(self._name, self._config.hook_secret_paths())
        permissions.allow_configured(self, "HookTokens", tokens, [function])

    def _link_accounts(self, key: kms.IKey | None) -> Linking:
        settings = self._settings
        linking = Linking(
            self, "Linking", name=self._name, config=self._config, storage=self.storage, api=self.api, key=key
        )
        slack = {resources.SLACK_API: settings.slack_api} if settings.slack_api else {}
        function = self.functions["link_pages"] = self._function("link_pages", linking.pages_environment() | slack)
        linking.serve_pages(function)
        if settings.vpc:  # discovery begins at the server that an agent calls
            function.join(settings.vpc)
        return linking

    def _work(self) -> None:
        settings, storage = self._settings, self.storage
        turns, helpers = self._capacity()
        environment = storage.environment() | _CONFIGURED
        environment[resources.CAPACITY] = Token.as_string(turns) if Token.is_unresolved(turns) else str(turns)
        if self._linking:
            environment |= self._linking.environment()
        if settings.slack_api:
            environment[resources.SLACK_API] = settings.slack_api
        if settings.tracing:
            environment[invocation.TRACING] = "true"
        if settings.audit_retention:
            environment[resources.AUDIT_RETENTION] = str(int(settings.audit_retention))

        [bot_token] = permissions.secret_grants(self._name, [self._config.bot_token_path])
        for name in (*resources.WORKERS, "sweeps"):
            function = self.functions[name] = self._function(name, environment)
            permissions.allow_work(function, storage)
            permissions.allow(function, bot_token)
        for name, actions in _FILE_ACTIONS.items():
            permissions.allow_files(self.functions[name], storage, actions)
        permissions.allow_summing_spend(self.functions["turns"], storage)
        if needs.watches_alarms(self._config):
            permissions.allow_graphs(self.functions["outbox"])
        for queue, shape in resources.QUEUES.items():
            reader = self.functions[shape.function]
            permissions.allow_consuming(reader, storage, queue)
            event_sources.read_queue(reader, storage, queue, at_once=turns if queue == "turns" else helpers)
        if self._linking:
            self._linking.allow_workers(self.functions)
        permissions.allow_sweeping(self.functions["sweeps"], storage)
        event_sources.schedule_sweeps(self.functions["sweeps"])

    def _capacity(self) -> tuple[float, float]:
        """Turns at once, and the cap of each other queue. A synth may have no credentials, so the deploy asks."""
        if turns := self._settings.concurrency:
            return turns, capacity.helpers_at_once(turns)
        function = self._function("quota", {})
        function.allow(["lambda:GetAccountSettings"], ["*"])
        nag.acknowledge_wildcard(function, "*", "GetAccountSettings has no resource.")
        lookup = CustomResource(
            function,
            "Lookup",
            service_token=function.function.function_arn,
            # CloudFormation asks again only when a property changes, and by default waits an hour for the answer.
            properties={"Revision": self._configured_code.name, "ServiceTimeout": 300},
        )
        return Token.as_number(lookup.get_att("Turns")), Token.as_number(lookup.get_att("Helpers"))

    def _follow_applied_configs(self) -> Function:
        """Returns the function that checks each deploy. Nothing that runs a config changes until it has agreed."""
        archive = ConfigArchive(self, "ConfigArchive", deploy=self._configured_code.name)
        state = {resources.table_variable("state"): self.storage.tables["state"].table_name}
        guard = self._function("config_guard", state | _CONFIGURED)
        agreement = archive.guard(guard, self.storage, discard=self._settings.discard_applied)
        for name in (*resources.WORKERS, "sweeps"):
            archive.allow_reading(self.functions[name])
        for name in (*resources.WORKERS, "sweeps", "webhooks"):
            if name in self.functions:
                self.functions[name].function.node.add_dependency(agreement)
        return guard

    def _publish_audit_events(self) -> None:
        function = self.functions["audit_events"] = self._function("audit_events", {})
        permissions.allow_publishing_audit(function, self.storage)
        event_sources.read_audit_stream(function, self.storage)

    def _add_outputs(self) -> None:
        config, api = self._config, self.api
        stack = "" if self._name == outputs.DEFAULT_STACK else f" --stack {self._name}"
        values = {
            outputs.SLACK_REQUEST_URL: self.slack_request_url,
            outputs.SWEEPS_FUNCTION: self.functions["sweeps"].function.function_name,
            outputs.SLACK_EVENTS_LOG: self.functions["slack_events"].logs.log_group_name,
            outputs.ALARM_TOPIC: self.monitoring.topic.topic_arn,
            outputs.DASHBOARD: self.monitoring.dashboard.dashboard_name,
            outputs.NEXT_STEPS: (
                f"After the first deploy: 1. `threadwire manifest{stack}` prints the Slack app's manifest. "
                f"2. `threadwire secret set{stack}` asks for each secret that is not set yet. "
                f"3. `threadwire doctor{stack}` says if anything is still missing."
            ),
        }
        if hooks := config.hook_token_paths():
            values[outputs.HOOKS_URL] = api.url + HOOKS_PATH
            # A stack has at most 200 outputs.
            for number, binding in enumerate(sorted(hooks)[:_HOOK_URLS_PRINTED], 1):
                values[f"HookUrl{number}"] = f"{api.url}{HOOKS_PATH}/{binding}"
        if api.domain:
            values[outputs.DOMAIN_TARGET] = api.domain.regional_domain_name
        for key, value in values.items():
            CfnOutput(self, f"{key}Output", key=key, value=value)
