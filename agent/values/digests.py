"""The digest by which the agent knows content again. Stored positions and ledgers hold it, so it cannot change."""

import hashlib


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
