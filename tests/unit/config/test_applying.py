"""What `threadwire apply` refuses, what a deploy may not undo, and how a function follows the live config."""

from types import SimpleNamespace

import pytest

from tests.simulation import tables
from tests.support.alerts import hook
from tests.support.configs import loaded
from tests.support.sandbox import config_for, resource
from threadwire.adapters.aws.dynamodb import DynamoDb
from threadwire.adapters.aws.runtime import SystemRuntime
from threadwire.adapters.config.code import code_hash
from threadwire.core.base import limits
from threadwire.core.base.records import Conflict
from threadwire.core.config import changes
from threadwire.core.config.applied import VersionUnreadable
from threadwire.core.thread.controls import Controls
from threadwire.usecases.base.live_config import LiveConfig
from threadwire.usecases.operations import config_history
from threadwire_cdk.needs import unmet
from threadwire_cli.reports import config_changes


def with_variables(**variables):
    return loaded(binding={"variables": variables})


def triggered(*triggers):
    return {"binding": {"chat": {"triggers": [*triggers]}}}


def hosted(guidance="", **model):
    agent = resource("Agent", "helper", {"model": model or {"name": "amazon.nova-pro-v1:0"}, "guidance": guidance})
    return {"config": config_for(binding={"agent": {"agentRef": {"name": "helper"}}}, extra=[agent])}


def alarms(*names, **fields):
    return triggered({"type": "alert", "source": "cloudwatch", "alarms": {"names": [*names]}, **fields})


class Deployment:
    """A real table, and an archive in memory."""

    def __init__(self, config):
        tables.create_tables()
        self.store = DynamoDb(tables.Direct(), tables.ENVIRONMENT, SystemRuntime())
        self.kept, self.versions, self.reads, self.is_down = {}, [], 0, False
        self.now, self.logged, self.id = 0, [], None
        self.deploy(config)

    def deployed(self, deploy):
        return self.kept.get(deploy)

    def keep_deployed(self, deploy, deployed):
        self.kept[deploy] = deployed

    def version(self, _deploy, version):
        self.reads += 1
        if self.is_down:
            raise VersionUnreadable("no route")
        return self.versions[int(version)]

    def erase(self, deploy):
        self.kept.pop(deploy, None)

    @property
    def history(self):
        return config_history.read_history(self.store, self, self.id)

    def deploy(self, config, **options):
        id, before = changes.digest(config.dumps()), self.id and self.history
        config_history.begin_deploy(self, id, config.dumps(), code_hash(), before, **options)
        if self.id:
            config_history.end_deploy(self.store, self, self.id)
        self.id, self.shipped = id, config

    def apply(self, config, history=None):
        self.versions.append(config.dumps())
        (history or self.history).apply(str(len(self.versions) - 1), [], operator="me", now=1)

    def roll_back(self):
        self.history.roll_back([], operator="me", now=len(self.history.applied.versions))

    def refusals(self, config):
        return config_changes.refusals(self.history.deployed, self.history.config(), config, force=False)

    def function(self):
        clock, log = SimpleNamespace(now=lambda: self.now), SimpleNamespace(log=lambda it, **_: self.logged.append(it))
        live = LiveConfig(self.id, self.shipped, lambda: Controls.read(self.store), self, clock, log)
        return lambda: live.latest().bindings()[0].spec.variables


@pytest.mark.parametrize(
    ("deployed", "wanted", "need"),
    [
        ({}, {"binding": {"identity": {"tokenSecretRef": {"name": "new"}}}}, "the secret default/new/token"),
        ({}, {"connection": {"credentialsSecretRef": {"name": "other"}}}, "the secret default/other/botToken"),
        ({}, hosted(provider="openai", url="https://llm.example.com/v1", name="small"), "a layer"),
        (hosted(), hosted(provider="openai", url="https://llm.example.com/v1", name="small"), "a layer"),
        (hosted(), hosted(name="amazon.nova-micro-v1:0"), "foundation-model/amazon.nova-micro-v1:0"),
        ({}, triggered(hook()), "the webhook of Binding default/payments"),
        (triggered(hook()), {}, "the webhook of Binding default/payments"),
        ({}, alarms(), "an EventBridge rule"),
        (alarms("orders-*"), alarms("search-*"), "an EventBridge rule"),
    ],
)
def test_a_change_that_needs_more_of_the_stack_is_named(deployed, wanted, need):
    [found] = unmet(loaded(**deployed), loaded(**wanted))
    assert need in found


@pytest.mark.parametrize(
    ("deployed", "wanted"),
    [
        (hosted(), hosted("Be brief.")),
        (hosted(), {}),
        ({}, {"backend": {"url": "https://other.example.com/a2a"}}),
        (alarms("orders-*"), alarms("orders-*", promptTemplate="Look.")),
        (triggered(hook()), triggered(hook(promptTemplate="Look."))),
    ],
)
def test_other_changes_need_no_deploy(deployed, wanted):
    assert list(unmet(loaded(**deployed), loaded(**wanted))) == []


def test_a_command_of_another_release_is_refused():
    deployed = Deployment(loaded()).history.deployed.model_copy(update={"code": "other"})
    [refusal] = config_changes.refusals(deployed, deployed.config, with_variables(a="1"), force=True)
    assert "another release" in refusal


def test_a_diff_shows_the_lines_that_change_and_a_scope_that_is_new():
    before, after = (changes.tree_of(loaded(**hosted(f"a\nb\n{word}\nd")).dumps()) for word in ("old", "new"))
    assert list(config_changes.lines(changes.changes(before, after))) == [
        "~ Agent default/helper: spec.guidance",
        "      b",
        "    - old",
        "    + new",
        "      d",
    ]
    quiet = loaded(binding={"chat": {"acknowledgment": {"enabled": False}}})
    [note] = config_changes.notes(quiet, loaded())
    assert "reactions:write" in note


@pytest.mark.parametrize(
    "next_deploy", [{"a": "1", "c": "3"}, {"a": "1", "b": "other"}, {"a": "1", "b": "2", "x": "0"}]
)
def test_a_deploy_that_lacks_an_applied_change_is_refused(next_deploy):
    stack = Deployment(with_variables(a="1", x="0"))
    stack.apply(with_variables(a="1", b="2"))
    with pytest.raises(config_history.WouldUndoApply):
        stack.deploy(with_variables(**next_deploy), discard="v00000000")
    stack.deploy(with_variables(**next_deploy), discard=config_history.version_tag("0"))


def test_an_applied_config_that_cannot_be_read_does_not_block_deploys_for_ever():
    stack = Deployment(loaded())
    stack.apply(with_variables(a="1"))
    stack.is_down = True
    with pytest.raises(config_history.WouldUndoApply, match="cannot be read"):
        stack.deploy(with_variables(b="2"))
    stack.deploy(with_variables(b="2"), discard=config_history.version_tag("0"))


def test_a_deploy_that_builds_on_what_was_applied_goes_ahead():
    def with_backend(**spec):
        return loaded(extra=[resource("AgentBackend", "new", {"url": "https://new.example.com", **spec})])

    stack = Deployment(loaded())
    stack.apply(with_backend())
    stack.deploy(with_backend(sessionIdle="5m"))
    assert stack.history.applied.versions == []


def test_an_apply_from_before_any_earlier_deploy_is_refused_and_a_new_edit_is_not():
    stack = Deployment(with_variables(a="old"))
    stack.deploy(with_variables(a="new"))
    stack.deploy(with_variables(a="new", b="1"))
    assert "spec.variables.a" in stack.refusals(with_variables(a="old", b="1"))[0]
    assert stack.refusals(with_variables(a="newer", b="1")) == []


def test_of_two_applies_at_once_the_second_is_refused():
    stack = Deployment(loaded())
    read_earlier = stack.history
    stack.apply(with_variables(a="1"))
    with pytest.raises(Conflict):
        stack.apply(with_variables(b="2"), read_earlier)


def test_rollbacks_stop_at_the_limit_and_never_skip_an_apply():
    stack, undone = Deployment(loaded()), 0
    for number in range(limits.APPLY_ROLLBACKS + 5):
        stack.apply(with_variables(n=str(number)))
    while stack.history.can_roll_back:
        stack.roll_back()
        undone += 1
    assert (undone, stack.function()()) == (limits.APPLY_ROLLBACKS, {"n": "4"})


def test_a_function_follows_applies_and_rollbacks_and_reads_each_config_once():
    stack = Deployment(with_variables(a="deployed"))
    running = stack.function()
    assert (running(), stack.reads) == ({"a": "deployed"}, 0)
    stack.apply(with_variables(a="applied"))
    for _ in range(3):
        stack.now += limits.APPLIED_CONFIG_CACHE
        assert (running(), stack.reads) == ({"a": "applied"}, 1)
    stack.roll_back()
    stack.now += limits.APPLIED_CONFIG_CACHE
    assert running() == {"a": "deployed"}


def test_in_an_outage_a_running_function_keeps_its_config_and_a_new_one_runs_nothing():
    stack = Deployment(with_variables(a="deployed"))
    stack.apply(with_variables(a="first"))
    running = stack.function()
    running()
    stack.apply(with_variables(a="second"))
    stack.is_down, stack.now = True, 60
    assert (running(), stack.logged[-1]) == ({"a": "first"}, "config_not_refreshed")
    with pytest.raises(VersionUnreadable):
        stack.function()()
    stack.is_down, stack.now = False, 120
    assert running() == {"a": "second"}


def test_a_function_of_a_replaced_deploy_finishes_on_the_config_that_it_had():
    stack = Deployment(with_variables(a="deployed"))
    stack.apply(with_variables(a="applied"))
    running = stack.function()
    running()
    stack.deploy(with_variables(a="applied", b="1"))
    stack.now = 60
    assert running() == {"a": "applied"}
