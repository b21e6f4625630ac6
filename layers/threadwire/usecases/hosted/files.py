"""The bytes of a conversation's images and documents, which its transcript only refers to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from threadwire.core.agents.files import File
from threadwire.core.base.bucket import NotInBucket
from threadwire.core.base.pending import Pending
from threadwire.core.hosted import enclosures
from threadwire.core.hosted.assemble import Prompt
from threadwire.core.hosted.messages import Enclosure
from threadwire.usecases.hosted.assignment import Assignment


class Files:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._contents: dict[str, bytes] = {}  # by key, of the last request's files and those that came since

    def kept(self, file: File) -> File:
        return file.kept(self._assignment.services.bucket, self._assignment.conversation.thread)

    def enclose(self, files: Iterable[File]) -> tuple[Enclosure, ...]:
        """Ready to be stored with a message."""
        found = []
        for file in files:
            found.append(enclosure := enclosures.enclosure(file.model_copy(update={"key": self.kept(file).key})))
            if enclosure.sends_bytes and file.content is not None:
                self._contents[enclosure.file.key] = file.content
        return tuple(found)

    def loaded(self, prompt: Prompt) -> Prompt:
        """With the bytes of each image and document that it shows."""
        files = [each.file for each in enclosures.enclosed(prompt.messages) if each.sends_bytes]
        self._contents = {file.key: self._contents[file.key] for file in files if file.key in self._contents}
        services = self._assignment.services
        missing = {file.key: file for file in files if file.key not in self._contents}
        reads = {key: Pending(services.runtime, partial(file.read, services.bucket)) for key, file in missing.items()}
        for key, read in reads.items():
            with suppress(NotInBucket):
                self._contents[key] = read.result()
        gone = {file.id for file in files if file.key not in self._contents}
        return replace(
            prompt, messages=enclosures.without(prompt.messages, gone, enclosures.GONE), contents=self._contents
        )
