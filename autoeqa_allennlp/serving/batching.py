"""Groups the requests that are waiting into batches, with no delay."""

import logging
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, Queue, ShutDown
from typing import Any

from more_itertools import split_into

from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.formats.results import RecordResult
from autoeqa_allennlp.serving.answering import AnswerService

logger = logging.getLogger(__name__)

_SIGNAL_CHECK_SECONDS = 0.2
"""A signal that does not interrupt the wait for a job is handled only when that wait ends."""
MAX_BATCH_RECORDS = 256
MAX_BATCH_BYTES = 1_000_000


@dataclass(frozen=True)
class Job:
    """One request's work.

    # Parameters

    records : `Sequence[Record]`
        Its records, not yet validated.
    byte_count : `int`
        The size of its body.
    future : `Future[list[dict[str, Any]]]`
        Receives the JSON of each record's answer, or an exception.
    """

    records: Sequence[Record]
    byte_count: int
    future: Future[list[dict[str, Any]]] = field(default_factory=Future)


def process_jobs(jobs: Queue[Job], service: AnswerService) -> None:
    """Completes jobs on the calling thread, until their queue is shut down.

    # Parameters

    jobs : `Queue[Job]`
        Those that arrive while a batch runs form the next batch.
    service : `AnswerService`
        Validates and answers their records.
    """
    backlog: deque[Job] = deque()
    with suppress(ShutDown):
        while True:
            while not backlog or not jobs.empty():
                with suppress(Empty):
                    backlog.append(jobs.get(timeout=_SIGNAL_CHECK_SECONDS))
            _complete_batch(list(_validate_jobs(_take_batch(backlog), service)), service)


def _take_batch(backlog: deque[Job]) -> list[Job]:
    """Removes the first job, and as many more as fit within the limits of a batch."""
    batch: list[Job] = []
    record_count = byte_count = 0
    while backlog:
        record_count += len(backlog[0].records)
        byte_count += backlog[0].byte_count
        if batch and (record_count > MAX_BATCH_RECORDS or byte_count > MAX_BATCH_BYTES):
            break
        batch.append(backlog.popleft())
    return batch


def _validate_jobs(
    jobs: list[Job], service: AnswerService
) -> Iterator[tuple[Job, list[RecordResult]]]:
    """Yields the valid jobs with their examples, and fails the others."""
    for job in jobs:
        if job.future.set_running_or_notify_cancel():
            try:
                yield job, service.validate_records(job.records)
            except Exception as error:
                _fail_job(job, error)


def _complete_batch(batch: list[tuple[Job, list[RecordResult]]], service: AnswerService) -> None:
    """If the model raises an exception, bisects `batch`, so that only the causing job fails."""
    try:
        answers = service.compute_answers([result for _, results in batch for result in results])
    except Exception as error:
        if len(batch) == 1:
            _fail_job(batch[0][0], error)
            return
    else:
        job_answers = split_into(answers, [len(results) for _, results in batch])
        for (job, _), result in zip(batch, job_answers, strict=True):
            job.future.set_result(result)
        return
    # Outside the `except` clause, so that the traceback no longer retains the batch's tensors.
    _complete_batch(batch[: len(batch) // 2], service)
    _complete_batch(batch[len(batch) // 2 :], service)


def _fail_job(job: Job, error: Exception) -> None:
    if not isinstance(error, InputError):
        # The exception's message is omitted, because it may quote the request.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        name = type(error).__name__
        logger.error("A request failed with %s at %s:%s.", name, frame.filename, frame.lineno)
    job.future.set_exception(error.with_traceback(None))
