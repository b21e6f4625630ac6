"""Taking one call of the model's to its result, or to a pause."""

import json
from collections.abc import Callable, Mapping

from threadwire.adapters.hosted import tools
from threadwire.adapters.hosted.delegation import Delegation, OpenChild
from threadwire.adapters.hosted.journal import Journal
from threadwire.adapters.hosted.setting import Setting
from threadwire.adapters.hosted.stream import Listener
from threadwire.adapters.hosted.toolbox import Offer
from threadwire.core.agents.messages import Pause, Question, ToolCall, ToolRequest, ToolResult
from threadwire.core.base.ports import Json
from threadwire.core.config.tool import Tool
from threadwire.core.hosted import builtin, results
from threadwire.core.hosted.arguments import BadArguments, checked
from threadwire.core.hosted.messages import Call
from threadwire.core.hosted.results import Result
from threadwire.core.slack.render import unusable

DIALECT = "hosted"
_CHANGED = "This tool was changed after it was approved."


class Calls:
    def __init__(self, setting: Setting, journal: Journal, listener: Listener, open_child: OpenChild) -> None:
        self._setting = setting
        self._journal = journal
        self._listener = listener
        self._delegation = Delegation(setting, journal, listener, open_child)

    def make(self, call: Call, offers: Callable[[], Mapping[str, Offer]]) -> None:
        run = self._journal.run
        if run.child_task:
            outcome = self._delegation.resume(call, run.child_task)
        elif run.started:
            outcome = results.unknown("Threadwire was interrupted during the call")
        else:
            outcome = self._start(call, offers().get(call.name))
        if isinstance(outcome, Pause):
            run.pause, run.answer = outcome, None
            self._journal.write()
            return
        result = results.bounded(outcome, self._setting.agent.spec.limits.max_tool_result_bytes)
        self._journal.write_result(call, result)
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        self._listener.tell(ToolResult(call.id, call.name, result.text, result.failed))

    def _start(self, call: Call, offer: Offer | None) -> Result | Pause:
        if offer is None:
            return results.not_run("there is no such tool at present")
        try:
            arguments = checked(call.arguments, offer.schema)
            if offer.tool:
                return self._use(call, offer, offer.tool, arguments)
        except BadArguments as error:
            return results.not_run(str(error))
        if offer.child:
            return self._delegation.start(call, offer.child.name, arguments["task"])
        if offer.spec == builtin.ASK_USER:
            return self._ask(call, arguments)
        return results.not_run("its server is unavailable")

    def _use(self, call: Call, offer: Offer, tool: Tool, arguments: Json) -> Result | Pause:
        execute = tools.prepared(tool, offer, arguments, self._setting)
        if offer.needs_approval and (obstacle := self._approval(call, offer, arguments)):
            return obstacle
        self._leave_to_successor(tool.spec.timeout)
        self._listener.tell(ToolCall(call.id, call.name, call.arguments))
        self._journal.run.started = True
        self._journal.write()
        self._listener.check()  # a Stop may have come during the write
        return execute()

    def _approval(self, call: Call, offer: Offer, arguments: Json) -> Result | Pause | None:
        """None once a person has approved exactly this call."""
        run = self._journal.run
        shown = ToolRequest(id=call.id, name=call.name, arguments=json.dumps(arguments, ensure_ascii=False))
        pause = Pause(dialect=DIALECT, request_id=f"{call.id}.{offer.fingerprint}", tools=(shown,))
        if not (run.pause and run.answer):
            reason = unusable(pause)
            return results.not_run(f"it needs approval, and {reason}") if reason else pause
        if not run.answer.approved:
            return results.not_run(run.answer.reason or "it was denied")
        if (run.pause.request_id, run.pause.tools) != (pause.request_id, pause.tools):
            return pause.model_copy(update={"text": _CHANGED})
        return None

    def _ask(self, call: Call, arguments: Json) -> Result | Pause:
        if answer := self._journal.run.answer:
            return Result(answer.text or ", ".join(choice for choices in answer.choices for choice in choices))
        if not self._setting.binding.spec.interactions.ask_user:
            return results.not_run("questions are off in this channel")
        question = Question(text=arguments["question"], choices=tuple(arguments.get("choices", ())))
        pause = Pause(dialect=DIALECT, request_id=call.id, questions=(question,))
        return results.not_run(reason) if (reason := unusable(pause)) else pause

    def _leave_to_successor(self, seconds: float) -> None:
        """A call that the hand-over cuts has an unknown outcome. So wait for a successor that will have more time."""
        setting = self._setting
        left = setting.conversation.leaves_at - setting.now()
        if left < min(seconds, setting.now() - setting.opened_at):
            self._listener.wait(max(left, 0) + seconds)
