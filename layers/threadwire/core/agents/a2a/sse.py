"""Server-sent events, cut out of bytes. Only CR and LF end a line: real servers put raw U+2028 in their text."""

from collections.abc import Iterable, Iterator

from threadwire.core.agents.messages import AgentError, Fault


def payloads(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """The data of each whole event. The lines of one event, without their ends, may hold `limit` bytes."""
    line, data = bytearray(), bytearray()
    held = 0
    after_cr = False
    for chunk in chunks:
        if after_cr and chunk.startswith(b"\n"):
            chunk, after_cr = chunk[1:], False
        for piece in chunk.splitlines(keepends=True):
            after_cr = piece.endswith(b"\r")
            content = piece.rstrip(b"\r\n")
            held += len(content)
            if held > limit:
                raise AgentError(Fault.TOO_LARGE, "an event")
            line += content
            if len(content) == len(piece):
                continue
            if not line:
                if data.strip():
                    yield bytes(data[:-1])
                data, held = bytearray(), 0
            elif line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                data += line.partition(b":")[2].removeprefix(b" ") + b"\n"
            elif line.startswith(b":"):
                held -= len(line)  # keep-alive comments may go on for as long as the stream
            line = bytearray()
