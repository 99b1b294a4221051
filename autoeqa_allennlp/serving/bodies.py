"""Reads a request's body into records. Every refusal is an `HTTPException`."""

import asyncio
import json
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.json_files import parse_json_line
from autoeqa_allennlp.formats.records import FileOptions, Record
from autoeqa_allennlp.serving.limits import Limits

_MAX_KEY_CHARACTERS = 100
"""A longer key names no field. It is dropped, because `build_record` caches the keys."""


async def read_body(request: Request, limits: Limits) -> bytearray:
    """Returns the body of `request`, and stops reading as soon as it exceeds `limits`."""
    # A browser sends this type to another origin only after a CORS preflight, which is refused.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Content-Type must be application/json.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "Content-Encoding is not supported. Send the body uncompressed.")
    # FastAPI's `max_body_size` responds in plain text, without the limit.
    _check_body_size(int(request.headers.get("content-length", 0)), limits)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.body_timeout_seconds):
            async for chunk in request.stream():
                _check_body_size(len(body) + len(chunk), limits)
                body += chunk
    except TimeoutError:
        message = f"The body did not arrive within {limits.body_timeout_seconds:g} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    except ClientDisconnect:
        raise HTTPException(400, "The body is incomplete.") from None
    return body


def parse_body(body: bytearray) -> Any:
    """Returns the JSON value in `body`. As in data files, `NaN` is read as null."""
    try:
        document = parse_json_line(body.decode())
        json.dumps(document, allow_nan=False)  # an `id` is returned, so it must be valid JSON
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"Body: invalid UTF-8 at byte {error.start}.") from None
    except InputError as error:
        raise HTTPException(400, f"Body: {error}") from None
    except ValueError:
        raise HTTPException(400, "Body: numbers must be finite.") from None
    return document


def build_records(items: list[Any], limits: Limits) -> list[Record]:
    """Returns a record for each of `items`, which must be JSON objects within `limits`."""
    if len(items) > limits.max_records:
        message = f"The request has {len(items):,} records; the limit is {limits.max_records:,}."
        raise HTTPException(413, message)
    return [_build_record(f"Record {number}", item) for number, item in enumerate(items, 1)]


def _build_record(location: str, item: Any) -> Record:
    if not isinstance(item, dict):
        message = f"{location}: expected a JSON object, not {json.dumps(item)[:40]}."
        raise HTTPException(422, message)
    columns = [(key, value) for key, value in item.items() if len(key) <= _MAX_KEY_CHARACTERS]
    return FileOptions().build_record(location, columns)


def _check_body_size(byte_count: int, limits: Limits) -> None:
    if byte_count > limits.max_body_bytes:
        raise HTTPException(413, f"The body exceeds the limit of {limits.max_body_bytes:,} bytes.")
