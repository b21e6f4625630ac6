"""The bucket of files, through boto3 on the emulator's S3."""

import time
import tracemalloc

import boto3
import pytest

from threadwire.adapters.aws.file_bucket import FileBucket
from threadwire.core.base.bucket import NotInBucket, file_key
from threadwire.core.base.limits import MIB
from threadwire_sandbox.emulator import REGION, Emulator


@pytest.fixture(scope="module")
def bucket():
    with Emulator() as emulator:
        client = boto3.Session().client("s3", REGION, endpoint_url=emulator.url)
        client.create_bucket(Bucket="files")
        yield FileBucket(lambda: client, "files")


@pytest.mark.parametrize("content", [b"", b"0123456789"])
@pytest.mark.parametrize(("start", "end"), [(0, None), (3, None), (0, 1), (2, 5), (4, 99), (10, None), (5, 5), (6, 2)])
def test_a_range_reads_as_a_slice_does(bucket, content, start, end):
    bucket.put("digits", [content[:4], content[4:]])
    assert b"".join(bucket.read("digits", start, end)) == content[start:end]


def test_a_download_that_breaks_off_stores_nothing(bucket):
    def broken():
        yield b"half"
        raise ConnectionError

    with pytest.raises(ConnectionError):
        bucket.put("broken", broken())
    with pytest.raises(NotInBucket):
        next(bucket.read("broken"))


def test_a_large_file_goes_in_and_out_without_being_held_in_memory(bucket):
    tracemalloc.start()
    try:
        bucket.put("large", (bytes(MIB) for _ in range(30)))
        assert sum(map(len, bucket.read("large"))) == 30 * MIB
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()


def test_erasing_a_thread_leaves_other_threads_and_newer_files(bucket):
    for thread, name in [("C1:1.5", "a"), ("C1:1.5", "b"), ("C1:1.55", "a")]:
        bucket.put(file_key(thread, name), [b"x"])
    assert bucket.erase("C1:1.5", written_before=time.time() - 3600) == 0
    assert [bucket.erase("C1:1.5"), bucket.erase("C1:1.5")] == [2, 0]
    assert list(bucket.read(file_key("C1:1.55", "a"))) == [b"x"]
