"""What the hosted loop needs from the outside. Adapters implement these, and so does the simulation."""

from collections.abc import Iterator
from typing import Protocol

from threadwire.core.base.ports import Json
from threadwire.core.config.agent import Knowledge
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.tool import Tool
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.caller import Caller
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.reply import Reply
from threadwire.core.hosted.results import Result


class Models(Protocol):
    """Language models, whichever their provider."""

    def stream(
        self, model: LanguageModel, namespace: str, prompt: Prompt, reply: Reply, silence: float
    ) -> Iterator[str]:
        """One request, never retried. It fills in `reply` and yields each event's answer text, which may be empty.

        Raises `ModelError`, as it does after `silence` seconds without an event. `namespace` is that of the secrets.
        """

    def unfit(self, model: LanguageModel, tool: ToolSpec) -> str:
        """Why the model's provider cannot take the tool in any form; "" if it can."""


class Tools(Protocol):
    """The servers, functions and AWS services behind the library's Tools, and Knowledge Bases."""

    def listed(self, tool: Tool, caller: Caller) -> list[ToolSpec]:
        """The allowed tools of an MCP server, as it describes them, in order of name. Raises `AgentError`."""

    def run(self, tool: Tool, remote_name: str, arguments: Json, most_bytes: int, caller: Caller) -> Result:
        """One call, never repeated. Whatever goes wrong comes back as a result that says whether it may have run.

        `remote_name` is that of a tool on an MCP server. Reading may stop once the result has `most_bytes`.
        Raises `NotLinked`, and then it has not run.
        """

    def check_access(self, tool: Tool) -> None:
        """Raises `AgentError` unless a Lambda function may be invoked, or alarms read. It changes nothing."""

    def search(self, knowledge: Knowledge, query: str) -> list[tuple[str, str]]:
        """The source and text of a Knowledge Base's best passages. Raises `AgentError`."""
