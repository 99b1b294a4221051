import asyncio
from queue import Queue

import pytest
from fastapi import HTTPException, Request

from autoeqa_allennlp import AutoEQA
from autoeqa_allennlp.errors import InputError
from autoeqa_allennlp.formats.prediction import NO_ANSWER
from autoeqa_allennlp.formats.records import Record
from autoeqa_allennlp.serving.answering import AnswerService
from autoeqa_allennlp.serving.batching import MAX_BATCH_BYTES, MAX_BATCH_RECORDS, Job, process_jobs
from autoeqa_allennlp.serving.bodies import read_body
from autoeqa_allennlp.serving.limits import Limits


def build_job(question, record_count=1, byte_count=1):
    record = Record("Record 1", {"id": question, "question": question, "passage": "Text."})
    return Job([record] * record_count, byte_count)


def run_jobs(jobs):
    """Returns the size of each batch that the model received."""
    batch_sizes = []

    def answer_examples(examples):
        batch_sizes.append(len(examples))
        if any(example.question == "confidential" for example in examples):
            raise RuntimeError(examples)
        return [NO_ANSWER] * len(examples)

    queue = Queue()
    for job in jobs:
        queue.put(job)
    queue.shutdown()
    process_jobs(queue, AnswerService(AutoEQA(answer_examples)))
    return batch_sizes


def test_waiting_jobs_form_batches_of_limited_size():
    jobs = [build_job("a"), build_job("b", 2), build_job("c", MAX_BATCH_RECORDS + 1)]
    jobs += [build_job("d", byte_count=MAX_BATCH_BYTES), build_job("e")]
    assert run_jobs(jobs) == [3, MAX_BATCH_RECORDS + 1, 1, 1]
    assert [answer["id"] for answer in jobs[1].future.result(0)] == ["b", "b"]


def test_a_failure_affects_only_its_job_and_is_logged_without_text(caplog):
    jobs = [build_job(question) for question in ["a", "", "confidential", "b", "cancelled", "c"]]
    jobs[4].future.cancel()
    run_jobs(jobs)
    assert [jobs[index].future.result(0)[0]["id"] for index in (0, 3, 5)] == ["a", "b", "c"]
    assert isinstance(jobs[1].future.exception(0), InputError)
    assert isinstance(jobs[2].future.exception(0), RuntimeError)
    assert "RuntimeError" in caplog.text
    assert "confidential" not in caplog.text


def test_a_stalled_upload_times_out():
    scope = {"type": "http", "headers": [(b"content-type", b"application/json")]}
    request = Request(scope, asyncio.Queue().get)
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(read_body(request, Limits(body_timeout_seconds=0)))
