"""Live checks of a Binding's hosted Agents, with the role and the network of the function that makes them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.port import Conversation
from threadwire.core.base.ports import SecretMissing
from threadwire.core.base.text import cut, one_line
from threadwire.core.config import Binding
from threadwire.core.config.agent import Agent, Child
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.caller import Caller
from threadwire.core.hosted.finding import Finding
from threadwire.core.hosted.reply import ModelError, Trouble
from threadwire.core.hosted.team import library_tools, team
from threadwire.core.linking.servers import of_tool
from threadwire.usecases.hosted import knowledge
from threadwire.usecases.hosted.assignment import Host
from threadwire.usecases.hosted.ledger import Ledger
from threadwire.usecases.hosted.round_trip import round_trip
from threadwire.usecases.hosted.toolbox import listing, live_uses, reachable
from threadwire.usecases.linking.accounts import shared_credential

_SAID_UNITS = 500
_MODEL_FIXES = {
    Trouble.UNAUTHORIZED: "Check its API key or, on Bedrock, that this account has access to the model.",
    Trouble.PASSING: "Check its address, and its quota.",
}


class _Check(NamedTuple):
    subject: str
    run: Callable[[], str]
    fix: str
    is_probed: bool = True  # on a schedule too: it costs nothing, and failing it means that the Binding is not ready


def examine(host: Host, binding: Binding) -> list[Finding]:
    """Every check. It costs two requests of each Agent's model, and runs no tool that could change anything."""
    return [_finding(check) for check in _checks(host, binding)]


def probe(host: Host, binding: Binding) -> None:
    """The scheduled checks. Raises `AgentError` for the first that fails."""
    for check in _checks(host, binding):
        if check.is_probed and not (finding := _finding(check)).ok:
            raise AgentError(Fault.REJECTED, f"{finding.subject}: {finding.detail}")


def _finding(check: _Check) -> Finding:
    fix = check.fix
    try:
        return Finding(check.subject, True, check.run())
    except ModelError as error:
        # Only the provider's own words tell, say, a model that needs a profile from one that needs a subscription.
        detail = f"{error.detail}: {cut(one_line(error.said), _SAID_UNITS)}" if error.said else error.detail
        fix = _MODEL_FIXES.get(error.trouble, fix)
    except AgentError as error:
        detail = error.detail or error.fault
    return Finding(check.subject, False, f"{detail.rstrip('.')}. {fix}".strip())


def _checks(host: Host, binding: Binding) -> Iterator[_Check]:
    config = host.services.config
    for agent in team(config, [binding]):
        name, tools = f"Agent {agent.id}", library_tools(config, agent)
        owners = [agent, *tools]
        for path in dict.fromkeys(ref.path(each.metadata.namespace) for each in owners for ref in each.agent_secrets()):
            yield _Check(f"{name}, secret {path}", partial(_secret, host, path), f"Run `threadwire secret set {path}`.")
        for model in {model.model_dump_json(): model for model in agent.models.values()}.values():
            call = partial(round_trip, host, binding, agent, model)
            yield _Check(f"{name}, model {model.name}", call, "Check its name, Region and settings.", is_probed=False)
        for tool in tools:
            yield from _tool_checks(f"{name}, tool {tool.metadata.name}", host, agent, tool)
        if tools:
            fix = "The other tools work. Correct the schema, or list only the others in allowedTools."
            yield _Check(f"{name}, tool schemas", partial(_schemas, host, agent, tools), fix, is_probed=False)
        if any(tool.spec.mcp for tool in tools):
            yield _Check(f"{name}, size", partial(_size, host, agent, tools), "")
        for child in agent.spec.children:
            if child.agent.backend_ref:
                call = partial(_child, host, agent, child)
                yield _Check(f"{name}, child {child.name}", call, "Check its AgentBackend and its identity.")
        if source := agent.spec.knowledge:
            call = partial(_knowledge, host, agent)
            yield _Check(f"{name}, knowledge", call, "Check its id and Region.", is_probed=bool(source.runbooks))
        fix = "Raise limits.maxTokensPerDay, or wait for 00:00 UTC."
        yield _Check(f"{name}, tokens today", partial(_tokens, host, agent), fix)


def _tool_checks(subject: str, host: Host, agent: Agent, tool: Tool) -> Iterator[_Check]:
    def access(finding: str) -> str:
        host.tools.check_access(tool)
        return finding

    spec = tool.spec
    if spec.mcp and tool.acts_as_person:
        yield _Check(subject, lambda: "lists its tools to each person who has signed in", "", is_probed=False)
    elif spec.mcp:
        yield _Check(subject, partial(_server, host, agent, tool), "Check its url, its token and allowedTools.")
    elif spec.function:
        yield _Check(subject, partial(access, "may be invoked"), "Check its ARN, and who may invoke it.")
    elif spec.cloudwatch and spec.cloudwatch.read == "alarms":
        yield _Check(subject, partial(access, "can read alarms"), "Deploy again, to grant it.", is_probed=False)


def _secret(host: Host, path: str) -> str:
    try:
        host.services.secrets.get(path, fresh=True)
    except SecretMissing:
        raise AgentError(Fault.UNAUTHORIZED, "it has no value") from None
    except Exception as error:  # the port does not say what its store raises
        raise AgentError(Fault.UNREACHABLE, "it could not be read") from error
    return "is set"


def _server(host: Host, agent: Agent, tool: Tool) -> str:
    assert tool.spec.mcp
    shared = of_tool(tool)
    caller = Caller(shared_credential(host.services, shared) if shared else None)
    offers, left_out = listing(host, agent, tool, max_age=0, caller=caller)
    names = {offer.remote_name for offer in offers} | {name for name, _ in left_out}
    if missing := sorted({*(tool.spec.mcp.allowed_tools or ()), *tool.spec.mcp.read_only_tools} - names):
        raise AgentError(Fault.REJECTED, f"the server has no tool named {', '.join(missing)}")
    return f"offers {len(offers)} tools"


def _schemas(host: Host, agent: Agent, tools: list[Tool]) -> str:
    left_out = [each for listed in reachable(host, agent, tools).values() for each in listed.left_out]
    if left_out:
        raise AgentError(Fault.REJECTED, " ".join(f"{name} is left out: {why.rstrip('.')}." for name, why in left_out))
    return "suit the model"


def _size(host: Host, agent: Agent, tools: list[Tool]) -> str:
    uses = live_uses(agent, {tool.id: listing(host, agent, tool) for tool in tools})
    if refusals := [use.refusal for use in uses if use.exceeded]:
        raise AgentError(Fault.REJECTED, " ".join(refusals))
    return "with its MCP tools, " + ", ".join(f"{use.label} {use.share}" for use in uses[:4])


def _child(host: Host, agent: Agent, child: Child) -> str:
    conversation = Conversation("probe", host.services.runtime.new_id(), host.services.store.commit)
    host.open_backend(agent.binding_for(child), conversation).probe()
    return "answers"


def _knowledge(host: Host, agent: Agent) -> str:
    if index := host.services.config.runbooks(agent.id):
        return f"has {len(knowledge.runbooks(index))} passages"
    knowledge.passages(host, agent, "runbook")
    return "can be searched"


def _tokens(host: Host, agent: Agent) -> str:
    spent = Ledger(host.services.store).spent(agent.id, host.services.runtime.now())
    cap = agent.spec.limits.max_tokens_per_day
    if spent >= cap:
        raise AgentError(Fault.BUSY, f"all are used ({spent}/{cap})")
    return f"{spent}/{cap}"
