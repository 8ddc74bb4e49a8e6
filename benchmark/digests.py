"""Short names for what a result or a cached answer depends on."""

import hashlib


def digest(*parts: object, digits: int = 16) -> str:
    """The first hexadecimal `digits` of the SHA-256 of `parts`, as lines of text."""
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:digits]
