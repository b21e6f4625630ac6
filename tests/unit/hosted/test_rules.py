"""What a config may not say of an Agent or a Tool."""

import pytest

from tests.support.configs import faults
from tests.support.hosted import HOST, agent, documents, loaded, tool
from tests.support.sandbox import resource
from threadwire.core.base import limits
from threadwire.core.hosted.access import aws_access
from threadwire.core.hosted.mentions import for_model, mentions

URL = "https://tools.example.com"


def found(*resources):
    return [f"{fault.field}: {fault.message}" for fault in faults(documents(*resources))]


def parent(name, *children, **spec):
    return agent(name, children=[{"name": each, "agent": {"agentRef": {"name": each}}} for each in children], **spec)


def test_an_unknown_mention_is_refused_with_the_nearest_name():
    (fault,) = found(agent(procedures=[{"name": "triage", "text": "Read @disk-usge."}]), tool("disk-usage"))
    assert fault.startswith("spec.procedures[0].text: @disk-usge is no Tool and no child. Did you mean disk-usage?")


def test_an_address_a_url_and_a_doubled_at_are_no_mentions():
    written = "Mail ops@example.com, see https://example.com/@ops, tell @@dba, then (@disk), @team/logs."
    assert mentions(written) == ["disk", "team/logs"]
    assert for_model(written).endswith("/@ops, tell @dba, then (`disk`), `logs`.")


@pytest.mark.parametrize("allowed", [[], ["default"]])
def test_another_teams_tool_needs_its_leave(allowed):
    theirs = resource("Tool", "disk", tool("disk", allowedNamespaces=allowed)["spec"], namespace="storage")
    assert len(found(agent(guidance="@storage/disk"), theirs)) == (0 if allowed else 1)


def test_a_delegation_cycle_is_refused_with_its_path():
    assert "default/helper -> default/helper." in found(parent("helper", "helper"))[0]
    first, second = found(parent("helper", "a"), parent("a", "b"), parent("b", "a"))
    assert "default/a -> default/b -> default/a." in first
    assert "default/b -> default/a -> default/b." in second


@pytest.mark.parametrize("more", [0, 1])
def test_delegation_goes_only_so_deep(more):
    names = ["helper", *(f"level{number}" for number in range(limits.DELEGATION_DEPTH + more))]
    team = [parent(name, *names[place + 1 : place + 2]) for place, name in enumerate(names)]
    assert [fault.partition("):")[0] for fault in found(*team)] == more * ["spec.children: Delegation is too deep (4/3"]


def children(count):
    return [
        agent(children=[{"name": f"c{n}", "agent": {"agentRef": {"name": "dba"}}} for n in range(count)]),
        agent("dba"),
    ]


@pytest.mark.parametrize(
    ("value", "resources"),
    [
        (limits.CHILD_AGENTS, children),
        (limits.TOOL_TIME_MAX, lambda n: [agent(), tool("disk", timeout=f"{n}s")]),
        (limits.TOOL_RESULT_BYTES_MAX, lambda n: [agent(limits={"maxToolResultBytes": n})]),
        (limits.LOG_GROUPS, lambda n: [agent(), tool("logs", cloudwatch={"read": "logs", "logGroups": ["/a"] * n})]),
    ],
)
def test_a_field_passes_at_its_cap_and_not_past_it(value, resources):
    assert [len(found(*resources(value + more))) for more in (0, 1)] == [0, 1]


@pytest.mark.parametrize(
    ("spec", "fault"),
    [
        ({"url": "https://{host}.example.com/", "inputSchema": HOST}, "spec.http.url"),
        ({"url": f"{URL}/{{disk}}", "inputSchema": HOST}, "List disk in the properties and required"),
        ({"http": {"url": URL, "query": {"host": "db1"}}, "inputSchema": HOST}, "is also an argument"),
        ({"http": {"url": "http://tools.example.com", "tokenSecretRef": {"name": "api"}}}, "spec.http.url"),
        ({"http": {"url": URL, "headers": [{"name": "X-Team"}]}}, "exactly one of value and valueSecretRef"),
        ({"http": {"url": URL, "headers": [{"name": n, "value": n} for n in ("X-A", "x-a")]}}, "x-a is listed twice"),
        ({"inputSchema": {"type": "string"}}, "type: object"),
        ({"inputSchema": {"type": "object", "required": "host"}}, "correct required"),
        ({"inputSchema": {"type": "object", "$ref": f"{URL}/schema"}}, "refers to another document"),
        ({"description": " "}, "spec.description: is required"),
        ({"http": {"url": URL}, "mcp": {"url": URL}}, "exactly one of"),
        ({"mcp": {"url": URL, "allowedTools": ["a"], "readOnlyTools": ["b"]}}, "not in allowedTools"),
        ({"lambda": {"arn": "orders"}}, "an ARN such as"),
        ({"cloudwatch": {"read": "logs"}}, "spec.cloudwatch.logGroups"),
    ],
)
def test_a_faulty_tool_is_refused(spec, fault):
    (only,) = found(agent(guidance="@disk"), tool("disk", **spec))
    assert fault in only


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ({"name": "gpt-4o"}, "must be a Bedrock model's"),
        ({"name": "small", "url": URL}, "with provider: openai"),
        ({"provider": "openai", "name": "small"}, "spec.model.url: is required"),
        ({"name": "amazon.*"}, "must be a Bedrock model's"),
    ],
)
def test_a_faulty_model_is_refused(model, fault):
    (only,) = found(agent(model=model))
    assert fault in only


def test_nothing_is_granted_for_an_agent_or_a_tool_that_no_binding_reaches():
    function = tool("orders", **{"lambda": {"arn": "arn:aws:lambda:us-east-1:123456789012:function:orders"}})
    idle = agent("idle", model={"name": "amazon.nova-pro-v1:0"}, guidance="@orders")
    granted = [resource for _, resource in aws_access(loaded(agent(), idle, function))]
    assert granted == ["arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.nova-lite-v1:0"]
