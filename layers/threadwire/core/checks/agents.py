"""The rules of an Agent that reach beyond one field."""

from collections.abc import Iterator, Sequence

from threadwire.core.checks.bindings import agent_problems
from threadwire.core.checks.models import problems as model_problems
from threadwire.core.checks.scope import Scope
from threadwire.core.config.agent import Agent, Child, Flow
from threadwire.core.config.faults import Problem, suggestion
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import builtin
from threadwire.core.hosted.mentions import agent_texts, library_id, mentions, tool_ids
from threadwire.core.hosted.sizes import declared_tools, uses


def problems(agent: Agent, scope: Scope) -> Iterator[Problem]:
    spec = agent.spec
    for field, model in agent.models.items():
        yield from model_problems(model, field, scope)
    yield from _repeats("spec.procedures", [procedure.name for procedure in spec.procedures])
    yield from _repeats("spec.children", [child.name for child in spec.children])
    yield from _mention_problems(agent, scope)
    for index, child in enumerate(spec.children):
        yield from _child_problems(f"spec.children.{index}", agent, child, scope)
    yield from _delegation_problems(agent, scope)
    if spec.flow:
        yield from _flow_problems(agent, spec.flow)
    if spec.knowledge and (spec.knowledge.runbooks is None) == (spec.knowledge.knowledge_base_id is None):
        yield "spec.knowledge", "give exactly one of runbooks (a folder) and knowledgeBaseId."
    context, most = spec.context, spec.limits.max_context_tokens
    if context.budget > most and (context.mode == "budget" or "budget" in context.model_fields_set):
        fix = "Lower the budget, or raise limits.maxContextTokens."
        yield "spec.context.budget", f"is above the runtime limit ({context.budget}/{most} tokens). {fix}"
    tools = {id: tool for id in tool_ids(agent) if isinstance(tool := scope.find("Tool", id), Tool)}
    for use in uses(agent, {id: declared_tools(tool) for id, tool in tools.items()}):
        if use.exceeded:
            yield use.field, use.refusal


def _repeats(field: str, names: Sequence[str]) -> Iterator[Problem]:
    seen = set()
    for index, name in enumerate(names):
        if name in seen:
            yield f"{field}.{index}.name", f"{name} is listed twice. Rename or remove one."
        seen.add(name)


def _mention_problems(agent: Agent, scope: Scope) -> Iterator[Problem]:
    namespace, library = agent.metadata.namespace, scope.declared.get("Tool", {})
    children = [child.name for child in agent.spec.children]
    taken: dict[str, str] = {}
    for written in agent_texts(agent):
        for name in mentions(written.text):
            if (id := library_id(agent, name)) is None:
                continue
            short = name.rpartition("/")[2]
            if id not in library and name in builtin.BUILT_IN:
                if taken.setdefault(name, id) != id:
                    yield written.field, f"@{name} would be a second tool named {name}. Rename the other."
            elif id not in library and scope.whole:
                known = [each.removeprefix(f"{namespace}/") for each in list(library)[:100]]
                near = suggestion(name, [*known, *children, *builtin.BUILT_IN])
                yield written.field, f"@{name} is no Tool and no child.{near} For a plain @, write @@."
            elif taken.setdefault(short, id) != id or short in children:
                yield written.field, f"@{name} would be a second tool named {short}. Rename one."
            else:
                yield from scope.reference(written.field, "Tool", id, namespace)


def _child_problems(field: str, agent: Agent, child: Child, scope: Scope) -> Iterator[Problem]:
    if child.name == builtin.ASK_USER.name or scope.find("Tool", f"{agent.metadata.namespace}/{child.name}"):
        yield f"{field}.name", f"is also a tool's, so @{child.name} could mean either. Rename one."
    if child.agent.agent_ref and child.identity.model_fields_set:
        yield f"{field}.identity", "is for a child on an AgentBackend. Remove it."
    elif child.identity.person:
        yield f"{field}.identity.person", "is for a Binding's own agent. Remove it, and give the child a token."
    if child.agent.backend_ref and not child.description.strip():
        yield f"{field}.description", "is required for an A2A child. Say what work to hand it."
    for place, message in agent_problems(agent.binding_for(child), scope):
        yield field + str(place).removeprefix("spec"), message


def _delegation_problems(agent: Agent, scope: Scope) -> Iterator[Problem]:
    """Goes down one level at a time, with one path to each Agent of that level."""
    paths = {agent.id: [agent.id]}
    most = agent.spec.limits.max_delegation_depth
    deepest: list[str] = []
    for _ in scope.declared["Agent"]:  # a longer path has gone round some cycle, which its own members report
        below: dict[str, list[str]] = {}
        for id, path in paths.items():
            if isinstance(parent := scope.find("Agent", id), Agent):
                below |= {child: [*path, child] for child in parent.hosted_children}
                remote = [child.name for child in parent.spec.children if child.agent.backend_ref]
                deepest = max(deepest, [*path, *remote[:1]], key=len)
        if agent.id in below:
            yield "spec.children", f"work would go round for ever: {' -> '.join(below[agent.id])}. Remove one of these."
            return
        if not (paths := below):
            break
    if not paths and len(deepest) - 1 > most:
        fix = "Flatten the team, or raise limits.maxDelegationDepth."
        yield "spec.children", f"Delegation is too deep ({len(deepest) - 1}/{most}): {' -> '.join(deepest)}. {fix}"


def _flow_problems(agent: Agent, flow: Flow) -> Iterator[Problem]:
    names = [step.name for step in flow.steps]
    yield from _repeats("spec.flow.steps", names)
    if agent.spec.procedures:
        yield "spec.procedures", "a flow has steps in their place. Make each procedure a step, or remove flow."
    if agent.spec.memory.enabled:
        yield "spec.memory.enabled", "a flow's requests hold no memory. Turn it off, or remove flow."
    known = set(names)
    for index, step in enumerate(flow.steps):
        for place, transition in enumerate(step.next):
            if transition.step not in known:
                near = suggestion(transition.step, names[:100])
                yield f"spec.flow.steps.{index}.next.{place}.step", f"there is no step {transition.step}.{near}"
