"""Live checks of a Binding's hosted Agents, with the role and the network of the function that makes them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from threadwire.adapters.a2a import A2AAgent
from threadwire.adapters.hosted import models
from threadwire.adapters.hosted.clients import client
from threadwire.adapters.hosted.ledger import Ledger
from threadwire.adapters.hosted.setting import Services
from threadwire.adapters.hosted.toolbox import live_uses, offers_of
from threadwire.adapters.http.credentials import read_secret
from threadwire.adapters.tools import cloudwatch, knowledge
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.agents.port import Conversation
from threadwire.core.agents.sections import Section
from threadwire.core.base import limits
from threadwire.core.base.text import cut
from threadwire.core.config import Binding, Config
from threadwire.core.config.agent import Agent, Child
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.finding import Finding
from threadwire.core.hosted.messages import Message
from threadwire.core.hosted.reply import ModelError, Reply, Trouble
from threadwire.core.hosted.team import library_tools, team

_HELLO = Prompt([(Section.INSTRUCTIONS, "Reply with one word.")], [Message("user", "Ready?")])
_HELLO_TOKENS = 16  # the least that some providers allow
_SAID_UNITS = 500
_MODEL_FIXES = {
    Trouble.UNAUTHORIZED: "Check its API key or, on Bedrock, that this account has access to the model.",
    Trouble.PASSING: "Check its address, and its quota.",
}


class _Check(NamedTuple):
    subject: str
    run: Callable[[], str]
    fix: str
    is_free: bool = True


def examine(config: Config, binding: Binding, services: Services) -> list[Finding]:
    """Every check. It costs a few tokens of each model, and runs no tool that could change anything."""
    return [_finding(check) for check in _checks(config, binding, services)]


def probe(config: Config, binding: Binding, services: Services) -> None:
    """The checks that cost nothing. Raises `AgentError` for the first that fails."""
    for check in _checks(config, binding, services):
        if check.is_free and not (finding := _finding(check)).ok:
            raise AgentError(Fault.REJECTED, f"{finding.subject}: {finding.detail}")


def _finding(check: _Check) -> Finding:
    fix = check.fix
    try:
        return Finding(check.subject, True, check.run())
    except ModelError as error:
        # Only AWS's words tell a model that needs a profile from one that needs a subscription.
        detail = f"{error.detail}: {cut(error.said, _SAID_UNITS)}" if error.said else error.detail
        fix = _MODEL_FIXES.get(error.trouble, fix)
    except AgentError as error:
        detail = error.detail or error.fault
    except ClientError as error:
        detail = error.response.get("Error", {}).get("Code", "an error from AWS")
    except BotoCoreError as error:
        detail = type(error).__name__
    return Finding(check.subject, False, f"{detail.rstrip('.')}. {fix}".strip())


def _checks(config: Config, binding: Binding, services: Services) -> Iterator[_Check]:
    for agent in team(config, [binding]):
        name, tools = f"Agent {agent.id}", library_tools(config, agent)
        owners = [agent, *tools]
        for path in dict.fromkeys(ref.path(each.metadata.namespace) for each in owners for ref in each.agent_secrets()):
            yield _Check(
                f"{name}, secret {path}", partial(_secret, services, path), f"Run `threadwire secret set {path}`."
            )
        for model in {model.model_dump_json(): model for model in agent.models.values()}.values():
            call = partial(_model, agent, model, services)
            yield _Check(f"{name}, model {model.name}", call, "Check its name, Region and settings.", is_free=False)
        for tool in tools:
            yield from _tool_checks(f"{name}, tool {tool.metadata.name}", tool, services)
        if any(tool.spec.mcp for tool in tools):
            yield _Check(f"{name}, size", partial(_size, agent, tools, services), "")
        for child in agent.spec.children:
            if child.agent.backend_ref:
                call = partial(_child, config, agent, child, services)
                yield _Check(f"{name}, child {child.name}", call, "Check its AgentBackend and its identity.")
        if source := agent.spec.knowledge:
            call = partial(_knowledge, config, agent)
            yield _Check(f"{name}, knowledge", call, "Check its id and Region.", is_free=bool(source.runbooks))
        fix = "Raise limits.maxTokensPerDay, or wait for 00:00 UTC."
        yield _Check(f"{name}, tokens today", partial(_tokens, agent, services), fix)


def _tool_checks(subject: str, tool: Tool, services: Services) -> Iterator[_Check]:
    spec = tool.spec
    if spec.mcp:
        yield _Check(subject, partial(_server, tool, services), "Check its url, its token and allowedTools.")
    elif spec.function:
        yield _Check(subject, partial(_function, spec.function.arn), "Check its ARN, and who may invoke it.")
    elif spec.cloudwatch and spec.cloudwatch.read == "alarms":
        read = partial(cloudwatch.read, spec.cloudwatch, {}, limits.PROBE_TIME, services.runtime.now)
        yield _Check(subject, lambda: read() and "can read alarms", "Deploy again, to grant it.", is_free=False)


def _secret(services: Services, path: str) -> str:
    read_secret(services.secrets, path, fresh=True)
    return "is set"


def _model(agent: Agent, model: LanguageModel, services: Services) -> str:
    brief = model.model_copy(update={"max_output_tokens": _HELLO_TOKENS})
    list(models.stream(brief, agent.metadata.namespace, services.secrets, _HELLO, Reply(), limits.PROBE_TIME))
    return "answers"


def _server(tool: Tool, services: Services) -> str:
    assert tool.spec.mcp
    names = {offer.remote_name for offer in offers_of(tool, services.secrets, fresh=True)}
    if missing := sorted({*(tool.spec.mcp.allowed_tools or ()), *tool.spec.mcp.read_only_tools} - names):
        raise AgentError(Fault.REJECTED, f"the server has no usable tool named {', '.join(missing)}")
    return f"offers {len(names)} tools"


def _size(agent: Agent, tools: list[Tool], services: Services) -> str:
    uses = live_uses(agent, {tool.id: offers_of(tool, services.secrets) for tool in tools})
    if refusals := [use.refusal for use in uses if use.exceeded]:
        raise AgentError(Fault.REJECTED, " ".join(refusals))
    return "with its MCP tools, " + ", ".join(f"{use.label} {use.share}" for use in uses[:4])


def _function(arn: str) -> str:
    client("lambda", arn.split(":")[3], limits.PROBE_TIME).invoke(FunctionName=arn, InvocationType="DryRun")
    return "may be invoked"


def _child(config: Config, agent: Agent, child: Child, services: Services) -> str:
    binding = agent.binding_for(child)
    conversation = Conversation("probe", services.runtime.new_id(), services.store.commit)
    A2AAgent(config.backend(binding), binding, conversation, services.secrets).probe()
    return "answers"


def _knowledge(config: Config, agent: Agent) -> str:
    if index := config.runbooks(agent.id):
        return f"has {len(knowledge.runbooks(index))} passages"
    knowledge.passages(config, agent, "runbook")
    return "can be searched"


def _tokens(agent: Agent, services: Services) -> str:
    spent, cap = Ledger(services.store).spent(agent.id, services.runtime.now()), agent.spec.limits.max_tokens_per_day
    if spent >= cap:
        raise AgentError(Fault.BUSY, f"all are used ({spent}/{cap})")
    return f"{spent}/{cap}"
