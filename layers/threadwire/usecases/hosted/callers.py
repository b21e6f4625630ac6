"""As whom a library Tool is called, and the record of it."""

from threadwire.core.agents.messages import Actor, AgentError, Fault
from threadwire.core.base.audit import AuditEntry
from threadwire.core.chat.errors import ChatError
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.caller import Caller
from threadwire.core.hosted.messages import Call
from threadwire.core.linking.ports import Credential
from threadwire.core.linking.servers import of_tool
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.linking.personal import acts_as_person

_OWN_CREDENTIALS = "deployment"  # the config's secrets, or the function's role


def credential_for(assignment: Assignment, tool: Tool) -> Credential | None:
    return assignment.accounts.credential(server) if (server := of_tool(tool)) else None


def caller_of(assignment: Assignment, tool: Tool, approver: str = "") -> Caller:
    """Raises `AgentError`."""

    def actor(user: str) -> Actor | None:
        return assignment.services.chat.actor(user) if user else None

    server, credential = tool.spec.http or tool.spec.mcp, credential_for(assignment, tool)
    if not (server and server.send_identity):
        return Caller(credential)
    try:
        return Caller(credential, actor(assignment.conversation.principal), actor(approver))
    except ChatError:
        raise AgentError(Fault.UNREACHABLE, "Slack did not say who asked") from None


def is_personal_child(assignment: Assignment, name: str) -> bool:
    """Whether its answer can hold what a personal tool returned."""
    agent = assignment.agent
    children = (child for child in agent.spec.children if child.name == name)
    return any(acts_as_person(assignment.config, agent.binding_for(child)) for child in children)


def call_entry(assignment: Assignment, call: Call, caller: Caller, approver: str) -> AuditEntry:
    details = {"tool": call.name, "ran_as": caller.credential.owner if caller.credential else _OWN_CREDENTIALS}
    return AuditEntry(
        at=assignment.now(),
        event="tool_called",
        thread=assignment.conversation.thread,
        binding=assignment.binding.id,
        person=assignment.conversation.principal,
        correlation_id=assignment.conversation.correlation_id,
        details={
            "agent": assignment.agent.id,
            "call": call.id,
            **details,
            **({"approver": approver} if approver else {}),
        },
    )
