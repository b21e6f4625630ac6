"""Envelope encryption. KMS wraps a data key for its owner alone, and the key encrypts each item in its place."""

import os
from base64 import b64decode, b64encode
from typing import Any

from botocore.exceptions import ClientError
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from threadwire.core.base.records import Key
from threadwire.core.linking.records import Sealed

_OWNER_CONTEXT = "threadwire:owner"
_NONCE_BYTES = 12
_NOT_OURS = ("InvalidCiphertextException", "IncorrectKeyException")


class Envelope:
    """For one owner. It holds the data keys that it has used, so each costs one call."""

    def __init__(self, kms: Any, key_id: str, owner: str) -> None:
        self._kms = kms
        self._arguments = {"KeyId": key_id, "EncryptionContext": {_OWNER_CONTEXT: owner}}
        self._ciphers: dict[str, AESGCM | None] = {}  # by wrapped key

    def seal(self, text: str, place: Key, *, like: Sealed | None = None) -> Sealed:
        """With the data key of `like` if there is one, so that all of an owner's links open with one call."""
        if not (like and (cipher := self._cipher(data_key := like.data_key))):
            made = self._kms.generate_data_key(KeySpec="AES_256", **self._arguments)
            data_key = b64encode(made["CiphertextBlob"]).decode()
            cipher = self._ciphers[data_key] = AESGCM(made["Plaintext"])
        nonce = os.urandom(_NONCE_BYTES)
        ciphertext = nonce + cipher.encrypt(nonce, text.encode(), _bound_to(place))
        return Sealed(data_key=data_key, ciphertext=b64encode(ciphertext).decode())

    def open(self, sealed: Sealed, place: Key) -> str | None:
        """None if it was sealed for another owner or place, or has been changed."""
        cipher, raw = self._cipher(sealed.data_key), b64decode(sealed.ciphertext)
        try:
            return cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], _bound_to(place)).decode() if cipher else None
        except InvalidTag:
            return None

    def _cipher(self, data_key: str) -> AESGCM | None:
        if data_key not in self._ciphers:
            try:
                plain = self._kms.decrypt(CiphertextBlob=b64decode(data_key), **self._arguments)["Plaintext"]
            except ClientError as error:
                if error.response["Error"]["Code"] not in _NOT_OURS:
                    raise
                plain = None
            self._ciphers[data_key] = AESGCM(plain) if plain else None
        return self._ciphers[data_key]


def _bound_to(place: Key) -> bytes:
    return f"{place.pk}\n{place.sk}".encode()
