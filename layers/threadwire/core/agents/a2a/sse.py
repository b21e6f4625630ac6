"""Server-sent events, cut out of bytes. Only CR and LF end a line: real servers put raw U+2028 in their text."""

from collections.abc import Iterable, Iterator

from threadwire.core.agents.a2a.sizes import JsonSize


def payloads(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """The data of each whole event. The lines of one event, without their ends, may hold `limit` bytes and files."""
    line, data = bytearray(), bytearray()
    size = JsonSize(limit, "an event")
    after_cr = False
    for chunk in chunks:
        if after_cr and chunk.startswith(b"\n"):
            chunk, after_cr = chunk[1:], False
        for piece in chunk.splitlines(keepends=True):
            after_cr = piece.endswith(b"\r")
            content = piece.rstrip(b"\r\n")
            size.add(content)
            line += content
            if len(content) == len(piece):
                continue
            if not line:
                if data.strip():
                    yield bytes(data[:-1])
                data, size = bytearray(), JsonSize(limit, "an event")
            elif line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                data += line.partition(b":")[2].removeprefix(b" ") + b"\n"
            elif line.startswith(b":"):
                size.forget(len(line))  # keep-alive comments may go on for as long as the stream
            line = bytearray()
