"""Signed webhooks, as Standard Webhooks defines them."""

import base64
import hmac
import re
import time
from email.message import Message
from typing import Mapping


def is_signed(secret: str, headers: Mapping[str, str] | Message, body: bytes, *,
              tolerance: float = 300) -> bool:
    """Whether `secret` has signed this request within `tolerance` of now.

    `body` is the bytes as they came, before any parsing.
    """
    key = base64.b64decode(secret.strip().removeprefix("whsec_") + "==")
    if not key:
        raise ValueError("the secret is empty, so anyone could sign with it")
    named = {name.lower(): str(value) for name, value in headers.items()}
    webhook_id, timestamp, signatures = (
        named.get(f"webhook-{name}", "").encode(errors="replace")
        for name in ("id", "timestamp", "signature"))
    if not re.fullmatch(rb"\d{1,12}", timestamp) or abs(time.time() - int(timestamp)) > tolerance:
        return False
    digest = hmac.digest(key, b".".join([webhook_id, timestamp, body]), "sha256")
    expected = b"v1," + base64.b64encode(digest)
    # While a key is rotated, there is one signature for each key.
    return any(hmac.compare_digest(expected, signature) for signature in signatures.split())
