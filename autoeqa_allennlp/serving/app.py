"""The HTTP routes. They run on the event loop, and never call the model."""

import asyncio
import json
from collections.abc import Sequence
from queue import Queue
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from autoeqa_allennlp import __version__
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.serving import schemas
from autoeqa_allennlp.serving.batching import Job
from autoeqa_allennlp.serving.bodies import build_records, parse_body, read_body
from autoeqa_allennlp.serving.limits import Limits


class AsciiJSONResponse(JSONResponse):
    """Escapes non-ASCII characters, because UTF-8 cannot encode a request's lone surrogates."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False).encode()


def create_app(jobs: Queue[Job], limits: Limits, allowed_hosts: Sequence[str]) -> FastAPI:
    """Returns the ASGI application.

    # Parameters

    jobs : `Queue[Job]`
        Receives a job for each request. Another thread must complete them.
    limits : `Limits`
        The limits on requests.
    allowed_hosts : `Sequence[str]`
        The accepted values of the Host header, without the port; `"*"` accepts any.
    """
    app = FastAPI(title="AutoEQA", version=__version__, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)
    # Acquired before the body is read, so that it also bounds the memory of concurrent uploads.
    queue_slots = asyncio.Semaphore(limits.max_queue_length)

    @app.exception_handler(HTTPException)
    async def render_error(request: Request, error: HTTPException) -> AsciiJSONResponse:
        return AsciiJSONResponse({"detail": error.detail}, error.status_code, error.headers)

    @app.get("/health")
    async def get_health() -> dict[str, str]:
        """Responds once the model is loaded, however long the queue is."""
        return {"status": "ok"}

    @app.post(
        "/answer", responses=schemas.RESPONSES, openapi_extra={"requestBody": schemas.REQUEST_BODY}
    )
    async def answer_questions(request: Request) -> AsciiJSONResponse:
        """Answers one record, or a list of records."""
        if queue_slots.locked():
            message = f"The queue is at its limit of {limits.max_queue_length:,} requests."
            raise HTTPException(503, message, {"Retry-After": "1"})
        async with queue_slots:
            body = await read_body(request, limits)
            document = parse_body(body)
            is_list = isinstance(document, list)
            job = Job(build_records(document if is_list else [document], limits), len(body))
            jobs.put(job)
            try:
                answers = await asyncio.wrap_future(job.future)
                return AsciiJSONResponse(answers if is_list else answers[0])
            except InputError as error:
                raise HTTPException(422, str(error)) from None
            except Exception as error:
                raise HTTPException(500, f"The model failed with {type(error).__name__}.") from None

    return app
