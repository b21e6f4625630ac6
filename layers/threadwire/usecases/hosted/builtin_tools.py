"""The built-in tools that answer at once. Each can safely run again after a crash, so none is recorded as started."""

from collections.abc import Callable

from threadwire.core.agents.files import File, FileKind
from threadwire.core.base import limits
from threadwire.core.base.bucket import NotInBucket
from threadwire.core.base.ports import Json
from threadwire.core.chat.ids import ThreadId
from threadwire.core.chat.links import NotReadable
from threadwire.core.hosted import builtin, results
from threadwire.core.hosted.arguments import BadArguments, window
from threadwire.core.hosted.attachments import written_file
from threadwire.core.hosted.messages import Call, Message
from threadwire.core.hosted.results import Result
from threadwire.core.hosted.text_files import Position, read_text
from threadwire.core.triggers.later import Refused
from threadwire.core.turn.background import why_unread
from threadwire.usecases.base.chat_reader import ChatReader
from threadwire.usecases.hosted.assignment import Assignment
from threadwire.usecases.hosted.journal import Journal
from threadwire.usecases.triggers.follow_ups import set_for_agent


def _read_file(assignment: Assignment, journal: Journal, call: Call, arguments: Json) -> Result:
    message, file = _first_mention(journal, arguments["file"])
    return _content(assignment, file, arguments)._replace(is_private=bool(message.private_to))


def _content(assignment: Assignment, file: File, arguments: Json) -> Result:
    bucket = assignment.services.bucket
    try:
        if file.kind is not FileKind.TEXT:
            return Result("Here it is again.", files=(file.model_copy(update={"content": file.read(bucket)}),))
        search, deadline = arguments.get("search", ""), assignment.now() + limits.READ_FILE_TIME
        most = limits.READ_FILE_MATCHES if search else limits.READ_FILE_LINES
        text = read_text(
            bucket.read(file.key),
            search=search,
            start=Position(int(arguments.get("line", 1)), int(arguments.get("column", 1))),
            count=min(arguments.get("count", most), most),
            most_bytes=assignment.agent.spec.limits.max_tool_result_bytes,
            has_time=lambda: assignment.now() < deadline,
        )
    except NotInBucket:
        return results.failure("the file has been erased")
    return Result(text)


def _attach_file(assignment: Assignment, journal: Journal, call: Call, arguments: Json) -> Result:
    if ("file" in arguments) == ("content" in arguments):
        raise BadArguments("give either content with a name, or the id of a file")
    if "content" in arguments:
        file = written_file(arguments.get("name", ""), arguments["content"])
    else:
        message, file = _first_mention(journal, arguments["file"])
        if message.role != "tool":
            raise BadArguments("a person shared that file, so people have it already")
    return Result(f"The file has {file.size} bytes.", attached=(file,))


def _read_slack(assignment: Assignment, journal: Journal, call: Call, arguments: Json) -> Result:
    services, here = assignment.services, ThreadId(assignment.conversation.thread)
    reader = ChatReader(services.chat, services.runtime, assignment.binding, here, journal.run.person)
    try:
        if "link" in arguments:
            return Result(reader.linked(arguments["link"]).block)
        start, end = window(arguments, assignment.now())
        return Result(reader.channel(f"{start:.6f}", f"{end:.6f}", limits.RECENT_MESSAGES_MAX).block)
    except NotReadable as error:
        return Result(f"[{why_unread(error.fault)}]", failed=True)


def _follow_up(assignment: Assignment, journal: Journal, call: Call, arguments: Json) -> Result:
    id = f"{journal.session.id}/{call.id}"  # a child numbers its calls as its parent does
    where = (assignment.services, assignment.binding, assignment.conversation)
    try:
        return Result(set_for_agent(*where, id, int(arguments["minutes"]), arguments["note"]))
    except Refused as refusal:
        return results.not_run(str(refusal))


def _first_mention(journal: Journal, id: str) -> tuple[Message, File]:
    """Only this conversation's files can be named, whatever else the bucket holds, and none that is withheld."""
    for message in journal.history.messages:
        for enclosure in message.files:
            if enclosure.file.id == id:
                return message, enclosure.file
    raise BadArguments("no file of this conversation has that id")


BUILTIN_TOOLS: dict[str, Callable[[Assignment, Journal, Call, Json], Result]] = {
    builtin.READ_FILE.name: _read_file,
    builtin.ATTACH_FILE.name: _attach_file,
    builtin.READ_SLACK.name: _read_slack,
    builtin.FOLLOW_UP.name: _follow_up,
}
