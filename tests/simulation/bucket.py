"""The `Bucket` port on a dict, with the faults of any call to AWS."""

import math

from threadwire.core.base.bucket import NotInBucket, thread_prefix

CHUNK_BYTES = 64 * 1024
LATENCY = 0.03


class Client:
    def __init__(self, world, process):
        self._world = world
        self._process = process

    def put(self, key, chunks):
        content = b"".join(chunks)

        def effect():
            self._world.bucket[key] = content
            self._world.written_at[key] = self._world.clock.now

        self._call("put", effect)

    def read(self, key, start=0, end=None):
        content = self._call("read", lambda: self._world.bucket.get(key))
        if content is None:
            raise NotInBucket(key)
        wanted = content[start:end]
        for offset in range(0, len(wanted), CHUNK_BYTES):
            yield wanted[offset : offset + CHUNK_BYTES]

    def erase(self, thread, *, written_before=math.inf):
        def effect():
            keys = [key for key in self._world.bucket if key.startswith(thread_prefix(thread))]
            keys = [key for key in keys if self._world.written_at.get(key, 0) < written_before]
            for key in keys:
                del self._world.bucket[key]
            return len(keys)

        return self._call("erase", effect)

    def _call(self, name, effect):
        errors = {"throttle": ConnectionError, "time out after": TimeoutError}
        return self._world.chaos.call(self._process, f"s3.{name}", LATENCY, effect, errors)
