"""The limits on requests."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The limits beyond which the server refuses a request.

    # Parameters

    max_body_bytes : `int`
        The maximum size of a request's body.
    max_records : `int`
        The maximum number of records in a request.
    max_queue_length : `int`
        The maximum number of requests that are accepted and not yet answered.
    body_timeout_seconds : `float`
        The timeout for receiving a request's body.
    """

    max_body_bytes: int = 4_000_000
    max_records: int = 256
    max_queue_length: int = 128
    body_timeout_seconds: float = 30
