"""Fetching the files that people shared, all at once. A file that fails is reported, and never holds up the turn."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import NamedTuple

from threadwire.core.agents import images
from threadwire.core.agents.files import File, FileKind, clean_name
from threadwire.core.agents.sniffing import HEAD_BYTES, sniff
from threadwire.core.agents.text_files import TextScan
from threadwire.core.base import limits
from threadwire.core.base.bucket import file_key
from threadwire.core.base.pending import Pending
from threadwire.core.chat.files import Download, FileFault, FileUnusable
from threadwire.core.chat.messages import Attachment
from threadwire.core.config import Binding
from threadwire.core.turn.background import Background, missing_files
from threadwire.usecases.base.services import Services

_MOST_BYTES = {
    FileKind.IMAGE: limits.IMAGE_BYTES,
    FileKind.DOCUMENT: limits.DOCUMENT_BYTES,
    FileKind.TEXT: limits.TEXT_FILE_BYTES,
}
_RETRY_PAUSE = 0.5
_LEAST_IMAGE_BYTES = 200_000  # of a request's room, which documents may not take from an image


class SharedFile(NamedTuple):
    attachment: Attachment
    origin: str = ""  # as in `File`


class _Fetched(NamedTuple):
    file: File
    scan: TextScan | None = None


class IncomingFiles:
    """The files of one request. Only a hosted agent's are kept, since it reads them again in later turns."""

    def __init__(self, services: Services, binding: Binding, thread: str) -> None:
        self._services, self._binding, self._thread = services, binding, thread
        self._is_hosted = binding.spec.agent.agent_ref is not None
        self._fetches: dict[str, tuple[Attachment, Pending[_Fetched] | FileFault]] = {}
        self._deadline = 0.0
        self._reserved: dict[str, int] = {}  # the bytes of each file that is being downloaded
        self._counting = services.runtime.lock()
        self._decoding = services.runtime.lock()  # one image can take 200 MB while it is scaled

    def fetch(self, files: Iterable[SharedFile]) -> None:
        """Start on these. Those that are asked for first get the room."""
        runtime = self._services.runtime
        self._deadline = self._deadline or runtime.now() + limits.FILE_TIME
        for shared in files:
            attachment = shared.attachment
            if (key := attachment.id or attachment.name) in self._fetches:
                continue
            if not self._binding.spec.chat.files.receive:
                if not shared.origin:  # one that was not meant for the agent is not worth a notice
                    self._fetches[key] = (attachment, FileFault.SWITCHED_OFF)
            elif len(self._fetches) >= limits.FILES_A_TURN:
                self._fetches[key] = (attachment, FileFault.NO_ROOM)
            else:
                self._fetches[key] = (attachment, Pending(runtime, partial(self._fetch, shared)))

    def gathered(self, text_bytes: int = limits.TEXT_EXCERPT_BYTES) -> Background:
        """Wait for them. `text_bytes` is shared by the excerpts of the text files."""
        arrived: list[tuple[Attachment, _Fetched]] = []
        faults: list[tuple[Attachment, FileFault]] = []
        room = limits.SENT_FILE_BYTES
        for attachment, fetch in self._fetches.values():
            result = fetch if isinstance(fetch, FileFault) else self._result(fetch)
            if isinstance(result, FileFault):
                faults.append((attachment, result))
            elif (needed := _least_bytes(result.file)) > room:
                faults.append((attachment, FileFault.NO_ROOM))
            else:
                room -= needed
                arrived.append((attachment, result))
        fetched = [each for _, each in arrived]
        shares = _shares(fetched, text_bytes, self._is_hosted)
        finishing = [Pending(self._services.runtime, partial(self._finish, each, shares)) for each in fetched]
        files = []
        for (attachment, _), pending in zip(arrived, finishing, strict=True):
            if isinstance(result := self._result(pending, limits.FILE_TIME), FileFault):
                faults.append((attachment, result))
            else:
                files.append(result.file)
        for _, fault in faults:
            self._services.telemetry.log("file_not_passed_on", fault=fault, thread=self._thread)
        return Background(tuple(files)).joined(missing_files(faults))

    def _result(self, pending: Pending[_Fetched], seconds: float = 0) -> _Fetched | FileFault:
        try:
            return pending.result(max(self._deadline - self._services.runtime.now(), seconds))
        except FileUnusable as error:
            return error.fault
        except images.BadImage as error:
            return FileFault.TOO_MANY_PIXELS if isinstance(error, images.TooManyPixels) else FileFault.WRONG_TYPE
        except Exception as error:  # the time is up, or the bucket is down
            self._services.telemetry.log("file_failed", error=error, thread=self._thread)
            return FileFault.UNREACHABLE

    def _fetch(self, shared: SharedFile) -> _Fetched:
        try:
            return self._fetch_once(shared)
        except FileUnusable as error:
            if error.fault is not FileFault.UNREACHABLE or self._services.runtime.now() > self._deadline:
                raise
        self._services.runtime.sleep(_RETRY_PAUSE)
        return self._fetch_once(shared)

    def _fetch_once(self, shared: SharedFile) -> _Fetched:
        download = self._services.chat.download(shared.attachment)
        with closing(download.chunks):
            return self._read(shared, download)

    def _read(self, shared: SharedFile, download: Download) -> _Fetched:
        if download.size > max(_MOST_BYTES.values()):
            raise FileUnusable(FileFault.TOO_LARGE)
        chunks = self._checked(download)
        head = _head(chunks)
        sniffed = sniff(head[:HEAD_BYTES], download.media_type)
        if sniffed is None or sniffed.kind is FileKind.OTHER:
            raise FileUnusable(FileFault.UNSUPPORTED if sniffed else FileFault.WRONG_TYPE)
        self._reserve(shared.attachment.id, download.size, _MOST_BYTES[sniffed.kind])
        file = File(
            id=shared.attachment.id,
            name=clean_name(download.name),
            media_type=sniffed.media_type,
            size=download.size,
            kind=sniffed.kind,
            origin=shared.origin,
        )
        if file.kind is FileKind.TEXT:
            return self._read_text(file, chain([head], chunks), sniffed.encoding)
        file.content = b"".join([head, *chunks])
        return _Fetched(self._fitted(file, limits.SCALED_IMAGE_BYTES) if file.kind is FileKind.IMAGE else file)

    def _checked(self, download: Download) -> Iterator[bytes]:
        """No more than the size that was claimed, by which the caps were checked."""
        left = download.size
        for chunk in download.chunks:
            if (left := left - len(chunk)) < 0:
                break
            if self._services.runtime.now() > self._deadline:
                raise FileUnusable(FileFault.UNREACHABLE)
            yield chunk
        if left:
            raise FileUnusable(FileFault.WRONG_SIZE)

    def _reserve(self, file_id: str, size: int, most: int) -> None:
        if size > most:
            raise FileUnusable(FileFault.TOO_LARGE)
        with self._counting:
            if sum((self._reserved | {file_id: size}).values()) > limits.FILE_BYTES_A_TURN:
                raise FileUnusable(FileFault.NO_ROOM)
            self._reserved[file_id] = size

    def _read_text(self, file: File, chunks: Iterable[bytes], encoding: str) -> _Fetched:
        scan = TextScan()
        text = scan.cleaned(chunks, encoding)
        if self._is_hosted:
            # A snippet can be edited under its id, and an earlier turn's reference must still fit what it names.
            file.key = file_key(self._thread, hashlib.sha256(f"{file.id}/{file.size}".encode()).hexdigest())
            self._services.bucket.put(file.key, text)
        else:
            for _ in text:
                pass
        file.size, file.lines = scan.size, scan.lines
        return _Fetched(file, scan)

    def _fitted(self, file: File, most_bytes: int) -> File:
        assert file.content is not None
        with self._decoding:
            image = images.fitted(file.content, most_bytes)
        return file.model_copy(update={**image._asdict(), "size": len(image.content)})

    def _finish(self, fetched: _Fetched, shares: dict[FileKind, int]) -> _Fetched:
        file = fetched.file
        if fetched.scan:
            file.excerpt = fetched.scan.excerpt(file, shares[FileKind.TEXT])
        elif file.kind is FileKind.IMAGE and file.size > shares[FileKind.IMAGE]:
            file = self._fitted(file, shares[FileKind.IMAGE])
        if self._is_hosted:
            file.key = file.kept(self._services.bucket, self._thread).key
        return _Fetched(file)


def _head(chunks: Iterator[bytes]) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head


def _least_bytes(file: File) -> int:
    return {FileKind.DOCUMENT: file.size, FileKind.IMAGE: min(file.size, _LEAST_IMAGE_BYTES)}.get(file.kind, 0)


def _shares(fetched: Sequence[_Fetched], text_bytes: int, is_hosted: bool) -> dict[FileKind, int]:
    """The most bytes that one image may have, and one text's excerpt."""
    sizes = {kind: [each.file.size for each in fetched if each.file.kind is kind] for kind in FileKind}
    text = _fair_share(sizes[FileKind.TEXT], text_bytes)
    return {
        FileKind.IMAGE: _fair_share(sizes[FileKind.IMAGE], limits.SENT_FILE_BYTES - sum(sizes[FileKind.DOCUMENT])),
        FileKind.TEXT: min(text, limits.HOSTED_EXCERPT_BYTES) if is_hosted else text,
    }


def _fair_share(sizes: Sequence[int], room: int) -> int:
    """The largest cap under which they all fit. What the small ones do not need goes to the others."""
    left = room
    for done, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - done)):
            return share
        left -= size
    return room
