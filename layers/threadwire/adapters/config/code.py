"""Telling whether the command and the functions are the same release."""

import hashlib
from pathlib import Path

import threadwire


def code_hash() -> str:
    """Of the shared package's source. A checked config is only known to suit the code that checked it."""
    root, digest = Path(threadwire.__file__).parent, hashlib.sha256()
    for file in sorted(root.rglob("[!.]*.py"), key=Path.as_posix):
        digest.update(hashlib.sha256(file.read_text(encoding="utf-8").encode()).digest())
    return digest.hexdigest()[:32]
