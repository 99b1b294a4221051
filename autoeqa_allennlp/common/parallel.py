"""Maps a pure-Python function over batches in forked worker processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from itertools import chain

from autoeqa_allennlp.errors import AutoEQAError

_MIN_BATCHES_PER_WORKER = 3
_job: tuple[Callable, Sequence]
"""In a worker: the function and the batches, inherited by forking and so never pickled."""


def map_batches[Batch, Result](
    function: Callable[[Batch], list[Result]], batches: Sequence[Batch]
) -> list[Result]:
    """Returns the results of all batches in one list, in order. No worker outlives this process.

    # Parameters

    function : `Callable[[Batch], list[Result]]`
        Computes the results of one batch. Only the results must be picklable.
    batches : `Sequence[Batch]`
        With few batches, no worker is started.
    """
    worker_count = min(_count_usable_cores(), len(batches) // _MIN_BATCHES_PER_WORKER)
    if worker_count < 2:
        return list(chain.from_iterable(map(function, batches)))
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(worker_count, context, _start_worker, (function, batches)) as pool:
        try:
            futures = [pool.submit(_run_batch, index) for index in range(len(batches))]
            return [result for future in futures for result in future.result()]
        except BrokenProcessPool as error:
            raise AutoEQAError("A worker process was killed; memory may have run out.") from error
        except BaseException:
            pool.kill_workers()
            raise


def _count_usable_cores() -> int:
    # Forking is safe on Linux only, and a data-loader worker may not have children.
    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 1
    return os.process_cpu_count() or 1


def _start_worker(function: Callable, batches: Sequence) -> None:
    global _job
    _job = function, batches
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles it and kills its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_batch(index: int) -> list:
    function, batches = _job
    return function(batches[index])
