"""Which tool call a streamed fragment belongs to.

OpenAI numbers its calls and names each once. Other servers give every call one index, or none; leave out, repeat or
change the id; repeat the name, or the whole call; or send the arguments as an object.
"""

import json
from dataclasses import dataclass
from typing import NamedTuple

from threadwire.core.hosted.arguments import parsed


class Fragment(NamedTuple):
    """Only what is new."""

    place: int
    id: str | None
    name: str | None
    arguments: str


@dataclass
class _Call:
    place: int
    index: object
    id: str = ""
    name: str = ""
    arguments: str = ""
    named_again: bool = False  # its last fragment held only its name, which either closes it or opens another call
    said_empty: bool = False  # it sent `{}`, which is either all its arguments or a placeholder for them

    @property
    def is_whole(self) -> bool:
        if not self.arguments:
            return self.said_empty
        return self.arguments.rstrip().endswith("}") and parsed(self.arguments) is not None

    def is_followed_by(self, text: str) -> bool:
        """Whether `text` begins the arguments of another call. The same ones again must not run a tool twice."""
        return self.is_whole and text.lstrip().startswith("{") and text != (self.arguments or "{}")


class CallFragments:
    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def read(self, index: object, id: object, name: str | None, arguments: object) -> Fragment:
        id, name = str(id or "").strip(), name or ""
        text = arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)
        call = self._named(index, id, name, text) if name else self._unnamed(index, id)
        if call and not name and call.named_again and call.is_followed_by(text):
            name, call = call.name, None  # the name that it repeated was the start of this second call
        if call is None:
            self._calls.append(call := _Call(len(self._calls), index))
        call.named_again = bool(name and call.name and not text)
        if text.strip() == "{}" and not call.arguments:
            call.said_empty, text = True, ""
        elif (name or call.is_whole) and len(call.arguments) > 1:
            text = text.removeprefix(call.arguments)  # all of them again, perhaps with more
        new = Fragment(call.place, None if call.id else id or None, None if call.name else name or None, text)
        call.id, call.name, call.arguments = call.id or id, call.name or name, call.arguments + text
        return new

    def _named(self, index: object, id: str, name: str, text: str) -> _Call | None:
        """The call that this fragment goes on with, if it does not begin one."""
        at_index = [call for call in self._calls if call.index == index]
        call = next((each for each in reversed(at_index) if id and each.id == id), at_index[-1] if at_index else None)
        if call is None or not call.name:
            return call
        if call.name != name:
            return None
        if id and call.id and id != call.id:
            return call if text and not call.is_whole else None
        return None if call.is_followed_by(text) and (call.arguments or not id) else call

    def _unnamed(self, index: object, id: str) -> _Call | None:
        newest_first = self._calls[::-1]
        same_id = [call for call in newest_first if id and call.id == id]
        same_index = [call for call in newest_first if call.index == index]
        if found := [call for call in same_id if call.index == index] or same_id or same_index:
            return found[0]
        return newest_first[0] if newest_first and not id and not newest_first[0].is_whole else None
