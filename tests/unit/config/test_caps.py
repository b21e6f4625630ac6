"""Each cap: a config at it loads, and one past it is refused with the field."""

import pytest

from tests.support.alerts import preset
from tests.support.configs import faults
from tests.support.sandbox import resource
from threadwire.core.base import limits

TRIGGER = "spec.chat.triggers[0]"


def at(path, value, resource="binding"):
    for name in reversed(path.split(".")):
        value = {name: value}
    return {resource: value}


def trigger(**fields):
    return at("chat.triggers", [preset(**fields)])


def extracts(*names):
    return {name: {"field": "text", "regex": f"(?P<{name}>.)"} for name in names}


def numbered(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def mentions(*pairs):
    return at("chat.mentions", [{"name": name, "user": user} for name, user in pairs])


def channels(**fields):
    spec = {"agent": {"backendRef": {"name": "agent"}}, "chat": {"channels": fields}}
    return {"extra": [resource("Binding", "many", spec)]}


def named(*patterns):
    return channels(names=list(patterns), addedBy={"anyMember": True})


def prompts(*pairs):
    return at("agentView.suggestedPrompts", [{"title": title, "message": text} for title, text in pairs], "connection")


def headers(*pairs):
    return at("headers", [{"name": name, "value": value} for name, value in pairs], "backend")


def backend(name="b", namespace="default"):
    return {"extra": [resource("AgentBackend", name, {"url": "https://a.example"}, namespace)]}


MOST = [
    (50, "spec.chat.triggers", lambda n: at("chat.triggers", [preset()] * n)),
    (32, f"{TRIGGER}.extract", lambda n: trigger(extract=extracts(*numbered("v", n)))),
    (63, f"{TRIGGER}.extract.vvv", lambda n: trigger(extract=extracts("v" * n))),
    (512, f"{TRIGGER}.match.text", lambda n: trigger(match={"text": "é" + "a" * (n - 2)})),
    (999, f"{TRIGGER}.exclude.text", lambda n: trigger(exclude={"text": f".{{0,{n}}}"})),
    (2, "spec.chat.triggers[2].match.text", lambda n: at("chat.triggers", [preset(match={"text": ".{0,900}"})] * n)),
    (8192, f"{TRIGGER}.promptTemplate", lambda n: trigger(promptTemplate="x" * n)),
    (64, f"{TRIGGER}.promptTemplate", lambda n: trigger(promptTemplate=f"{{{{ slice .Key 0 {n} }}}}")),
    (256, f"{TRIGGER}.thread.closeWhen.state", lambda n: trigger(thread={"closeWhen": {"state": "x" * n}})),
    (168, f"{TRIGGER}.thread.cooldown", lambda n: trigger(thread={"cooldown": f"{n}h"})),
    (720, f"{TRIGGER}.thread.maxIdle", lambda n: trigger(thread={"maxIdle": f"{n}h"})),
    (24, f"{TRIGGER}.limits.rateLimit.per", lambda n: trigger(limits={"rateLimit": {"per": f"{n}h"}})),
    (32, f"{TRIGGER}.from.id", lambda n: trigger(**{"from": {"id": "B" * n}})),
    (253, "spec.agent.name", lambda n: at("agent.name", "a" * n)),
    (256, "spec.identity.userId", lambda n: at("identity.userId", "a" * n)),
    (253, "spec.identity.tokenSecretRef.name", lambda n: at("identity.tokenSecretRef.name", "a" * n)),
    (32, "spec.chat.channel", lambda n: at("chat.channel", "C" * n)),
    (1000, "spec.chat.channels.ids", lambda n: channels(ids=numbered("C", n))),
    (20, "spec.chat.channels.names", lambda n: named(*numbered("n", n))),
    (80, "spec.chat.channels.names[0]", lambda n: named("é" * n)),
    (100, "spec.chat.channels.addedBy.users", lambda n: channels(names=["*"], addedBy={"users": numbered("U", n)})),
    (10, "spec.chat.channels.addedBy.groups", lambda n: channels(names=["*"], addedBy={"groups": numbered("S", n)})),
    (32, "spec.chat.handle", lambda n: at("chat.handle", "a" * n)),
    (80, "spec.chat.displayName", lambda n: at("chat.displayName", "é" * n)),
    (100, "spec.chat.icon", lambda n: at("chat.icon", "a" * n)),
    (2048, "spec.chat.icon", lambda n: at("chat.icon", "https://a.example/".ljust(n, "a"))),
    (200, "spec.chat.recentMessages", lambda n: at("chat.recentMessages", n)),
    (1_000_000, "spec.limits.maxCostPerDay", lambda n: at("limits.maxCostPerDay", n)),
    (100, "spec.chat.acknowledgment.emoji", lambda n: at("chat.acknowledgment.emoji", "a" * n)),
    (50, "spec.chat.mentions", lambda n: mentions(*((name, "U1") for name in numbered("p", n)))),
    (63, "spec.chat.mentions[0].name", lambda n: mentions(("a" * n, "U1"))),
    (21, "spec.chat.mentions[0].user", lambda n: mentions(("a", "U" * n))),
    (10, "spec.chat.maxMentionsPerTurn", lambda n: at("chat.maxMentionsPerTurn", n)),
    (10, "spec.interactions.approverGroups", lambda n: at("interactions.approverGroups", numbered("S", n))),
    (32, "spec.interactions.approverGroups[0]", lambda n: at("interactions.approverGroups", ["S" * n])),
    (168, "spec.interactions.timeout", lambda n: at("interactions.timeout", f"{n}h")),
    (64, "spec.interactions.timeout", lambda n: at("interactions.timeout", "1s".zfill(n))),
    (365, "spec.session.threadTTL", lambda n: at("session.threadTTL", f"{n}d")),
    (32, "spec.headers", lambda n: headers(*((name, "v") for name in numbered("X-", n)))),
    (256, "spec.headers[0].name", lambda n: headers(("X" * n, "v"))),
    (4096, "spec.headers[0].value", lambda n: headers(("X", "v" * n))),
    (2048, "spec.url", lambda n: at("url", "https://a.example/".ljust(n, "a"), "backend")),
    (256, "spec.allowedNamespaces", lambda n: at("allowedNamespaces", numbered("n", n), "backend")),
    (256, "spec.allowedNamespaces", lambda n: at("allowedNamespaces", numbered("n", n), "connection")),
    (300, "spec.agentView.description", lambda n: at("agentView.description", "é" * n, "connection")),
    (4, "spec.agentView.suggestedPrompts", lambda n: prompts(*[("a", "b")] * n)),
    (75, "spec.agentView.suggestedPrompts[0].title", lambda n: prompts(("é" * n, "b"))),
    (1000, "spec.agentView.suggestedPrompts[0].message", lambda n: prompts(("a", "é" * n))),
    (253, "metadata.name", lambda n: backend(name="a" * n)),
    (63, "metadata.namespace", lambda n: backend(namespace="a" * n)),
]
LEAST = [
    (60, f"{TRIGGER}.thread.cooldown", lambda n: trigger(thread={"cooldown": f"{n}s"})),
    (8, f"{TRIGGER}.thread.maxIdle", lambda n: trigger(thread={"maxIdle": f"{n}h"})),
    (10, f"{TRIGGER}.limits.rateLimit.per", lambda n: trigger(limits={"rateLimit": {"per": f"{n}s"}})),
    (1, f"{TRIGGER}.limits.rateLimit.maxRuns", lambda n: trigger(limits={"rateLimit": {"maxRuns": n}})),
    (1, f"{TRIGGER}.limits.rateLimit.maxConcurrent", lambda n: trigger(limits={"rateLimit": {"maxConcurrent": n}})),
    (0, f"{TRIGGER}.limits.maxRunsPerDay", lambda n: trigger(limits={"maxRunsPerDay": n})),
    (1, "spec.chat.maxMentionsPerTurn", lambda n: at("chat.maxMentionsPerTurn", n)),
]


@pytest.mark.parametrize(
    ("cap", "field", "config", "step"),
    [pytest.param(*case, step, id=f"{case[1]}-{case[0]}") for step, of in ((1, MOST), (-1, LEAST)) for case in of],
)
def test_a_cap_is_where_it_is_said_to_be(cap, field, config, step):
    assert faults(**config(cap)) == []
    [fault] = faults(**config(cap + step))
    assert fault.field.startswith(field)


def test_a_file_past_a_mebibyte_is_refused_unread():
    [fault] = faults("#" * (limits.CONFIG_FILE_BYTES + 1))
    assert "larger than 1 MiB" in fault.message
