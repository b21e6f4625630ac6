"""Taking one call of the model's to its result, or to a pause."""

import json
from collections.abc import Callable, Mapping

from threadwire.core.agents.messages import AgentError, Attached, Pause, Question, ToolCall, ToolRequest
from threadwire.core.base import limits
from threadwire.core.base.ports import Json
from threadwire.core.base.records import Save
from threadwire.core.base.redact import redact_tool_result
from threadwire.core.base.text import size
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import attachments, builtin, results
from threadwire.core.hosted.arguments import BadArguments, checked, http_request, refuse_undeclared
from threadwire.core.hosted.caller import Caller
from threadwire.core.hosted.messages import Call
from threadwire.core.hosted.privacy import SIGNED_IN
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.transcript import result_event
from threadwire.core.linking.ports import NotLinked
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.builtin_tools import BUILTIN_TOOLS
from threadwire.usecases.hosted.callers import call_entry, caller_of, credential_for, is_personal_child
from threadwire.usecases.hosted.delegation import Delegation, OpenChild
from threadwire.usecases.hosted.journal import Journal
from threadwire.usecases.hosted.stream import Listener
from threadwire.usecases.hosted.toolbox import Offer

DIALECT = "hosted"
_CHANGED = "This tool was changed after it was approved."
# Read past the limit, so that a secret which lies across the cut is still recognised.
_OVERLAP = 8 * limits.KIB


class ToolCalls:
    def __init__(self, assignment: Assignment, journal: Journal, listener: Listener, open_child: OpenChild) -> None:
        self._assignment = assignment
        self._journal = journal
        self._listener = listener
        self._delegation = Delegation(assignment, journal, listener, open_child)

    def make(self, call: Call, offers: Callable[[], Mapping[str, Offer]]) -> None:
        run = self._journal.run
        if run.child_task:
            outcome = self._delegation.resume(call, run.child_task)
        elif run.started:
            outcome = results.unknown("Threadwire was interrupted during the call")
        else:
            outcome = self._start_or_go_on(call, offers())
        if isinstance(outcome, Pause):
            run.pause, run.answer = outcome, None
            self._journal.write()
            return
        if run.child and is_personal_child(self._assignment, run.child):
            outcome = outcome._replace(is_private=True)
        result = results.bounded(outcome, self._assignment.agent.spec.limits.max_tool_result_bytes)
        self._journal.write_result(call, self._admit_attachments(result))
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        self._listener.tell(result_event(call, self._journal.messages[-1]))
        for file in self._journal.messages[-1].attached:
            self._listener.tell(Attached(file))

    def _admit_attachments(self, result: Result) -> Result:
        """Without those that the thread cannot have. The model is told of each, so that its answer can be true."""
        so_far = attachments.attached(self._journal.messages[self._journal.run.first :])
        may_send, admitted = self._assignment.binding.spec.chat.files.send, []
        for file in result.attached:
            if why := attachments.obstacle(file, so_far, may_send=may_send):
                result = result.noting(f"A file was not attached: {why}.")
            else:
                result = result.noting("A file will be posted in the thread after your answer.")
                admitted.append(file)
                so_far[file.id] = file
        return result._replace(attached=tuple(admitted))

    def _start_or_go_on(self, call: Call, offers: Mapping[str, Offer]) -> Result | Pause:
        run = self._journal.run
        # The model may name a tool that it saw on another person's turn, of a server that this one has not linked.
        stand_ins = (each for name, each in offers.items() if each.signs_in and call.name.startswith(f"{name}_"))
        offer = offers.get(call.name) or next(stand_ins, None)
        if run.pause and run.pause.sign_in:
            run.pause = run.answer = None  # that answer is no approval
            if offer is None:
                return Result(SIGNED_IN)
        if offer and offer.tool and offer.signs_in:
            return self._sign_in(call, offer.tool, NotLinked())
        return self._start(call, offer)

    def _start(self, call: Call, offer: Offer | None) -> Result | Pause:
        if offer is None:
            return results.not_run("there is no such tool at present")
        try:
            arguments = checked(call.arguments, offer.schema)
            if offer.tool:
                return self._use(call, offer, offer.tool, arguments)
            if offer.spec == builtin.BUILT_IN.get(call.name) and call.name in BUILTIN_TOOLS:
                self._listener.tell(ToolCall(call.id, call.name, call.arguments))
                return BUILTIN_TOOLS[call.name](self._assignment, self._journal, call, arguments)
        except BadArguments as error:
            return results.not_run(str(error))
        if offer.child:
            return self._delegation.start(call, offer.child.name, arguments["task"])
        if offer.spec == builtin.ASK_USER:
            return self._ask(call, arguments)
        return results.not_run("its server is unavailable")

    def _use(self, call: Call, offer: Offer, tool: Tool, arguments: Json) -> Result | Pause:
        # Nobody is asked to approve a call that cannot run.
        if not tool.spec.mcp:
            refuse_undeclared(arguments, offer.schema)
        if http := tool.spec.http:
            http_request(http.method, http.url, http.query, arguments)
        run = self._journal.run
        approver = run.answer.actor.id if run.answer and run.answer.actor else ""
        try:
            caller = caller_of(self._assignment, tool, approver)
            if caller.credential:
                caller.credential.token()
        except NotLinked as missing:
            return self._sign_in(call, tool, missing)
        except AgentError as error:
            return results.not_run(error.detail)
        if offer.needs_approval and (obstacle := self._approval(call, offer, arguments)):
            return obstacle
        self._leave_to_successor(tool.spec.timeout)
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        run.started = True
        self._journal.write(also=[Save(call_entry(self._assignment, call, caller, approver))])
        self._listener.check()  # a Stop may have come during the write
        try:
            return self._run(offer, tool, arguments, caller)._replace(is_private=tool.acts_as_person)
        except NotLinked as missing:
            run.started = False
            return self._sign_in(call, tool, missing)

    def _sign_in(self, call: Call, tool: Tool, missing: NotLinked) -> Result | Pause:
        credential = credential_for(self._assignment, tool)
        assert credential
        try:
            return Pause(dialect=DIALECT, request_id=call.id, sign_in=credential.sign_in(missing))
        except AgentError as error:
            return results.not_run(error.detail)

    def _run(self, offer: Offer, tool: Tool, arguments: Json, caller: Caller) -> Result:
        most = self._assignment.agent.spec.limits.max_tool_result_bytes + _OVERLAP
        result = self._assignment.host.tools.run(tool, offer.remote_name, arguments, most, caller)
        self._assignment.log("tool_called", tool=offer.spec.name, failed=result.failed)
        if not tool.spec.redact:
            return result
        # Redacting can bring what was cut under the limit, and the model must still be told of the cut.
        return result._replace(text=redact_tool_result(result.text[:most]), is_part=size(result.text) >= most)

    def _approval(self, call: Call, offer: Offer, arguments: Json) -> Result | Pause | None:
        """None once a person has approved exactly this call."""
        run = self._journal.run
        shown = ToolRequest(id=call.id, name=call.name, arguments=json.dumps(arguments, ensure_ascii=False))
        only_by = self._assignment.conversation.principal if offer.tool and offer.tool.acts_as_person else ""
        pause = Pause(dialect=DIALECT, request_id=f"{call.id}.{offer.fingerprint}", tools=(shown,), only_by=only_by)
        if not (run.pause and run.answer):
            reason = self._cannot_show(pause)
            return results.not_run(f"it needs approval, and {reason}") if reason else pause
        if not run.answer.approved:
            return results.not_run(run.answer.reason or "it was denied")
        if (run.pause.request_id, run.pause.tools) != (pause.request_id, pause.tools):
            return pause.model_copy(update={"text": _CHANGED})
        return None

    def _ask(self, call: Call, arguments: Json) -> Result | Pause:
        if answer := self._journal.run.answer:
            return Result(answer.text or ", ".join(choice for choices in answer.choices for choice in choices))
        if not self._assignment.binding.spec.interactions.ask_user:
            return results.not_run("questions are off in this channel")
        question = Question(text=arguments["question"], choices=tuple(arguments.get("choices", ())))
        pause = Pause(dialect=DIALECT, request_id=call.id, questions=(question,))
        return results.not_run(reason) if (reason := self._cannot_show(pause)) else pause

    def _cannot_show(self, pause: Pause) -> str:
        """The runner would end the turn over such a pause. Told now, the model can ask for less."""
        if size(pause.model_dump_json()) > limits.PAUSE_BYTES:
            return "it is too large to show to a person"
        return self._assignment.services.chat.cannot_show(pause)

    def _leave_to_successor(self, seconds: float) -> None:
        """A call that the hand-over cuts has an unknown outcome, so one that may not finish waits for the next runner.

        A runner that has used less than half of its time starts the call anyway: the next would have little more.
        """
        assignment = self._assignment
        left = assignment.conversation.leaves_at - assignment.now()
        if left < min(seconds, assignment.now() - assignment.conversation.runner_began_at):
            self._listener.wait(max(left, 0) + seconds)
